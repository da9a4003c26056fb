#include "skeletons/skeleton_arrays.hpp"

namespace codegraph::detail {

SkeletonArrays::SkeletonArrays(const SkeletonCall& call) {
  for (const auto list : {call.outputs, call.inputs, call.extras}) {
    for (const SkeletonArgument& argument : list) all_.push_back(argument.passed);
  }
  divide(call.outputs.size(), call.inputs.size());
}

SkeletonArrays::SkeletonArrays(const SkeletonArrays& other) : all_(other.all_) {
  divide(other.outputs.size(), other.inputs.size());
}

void SkeletonArrays::divide(std::size_t output_count, std::size_t input_count) {
  outputs = all().first(output_count);
  inputs = all().subspan(output_count, input_count);
  extras = all().subspan(output_count + input_count);
}

}  // namespace codegraph::detail
