#include "skeletons/skeleton_kernels.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>

#include "automatic.hpp"
#include "device/device.hpp"

namespace codegraph::detail {

SkeletonKernels::SkeletonKernels(SkeletonProgram built, std::shared_ptr<Backend> backend,
                                 Settings settings, CallShape shape)
    : program_(std::move(built.program)),
      sources_(std::move(built.sources)),
      backend_(std::move(backend)),
      note_(explain_if_too_long(program(), *backend_)),
      settings_(settings),
      shape_(shape) {
  if (note_) backend_ = open_interpreter();
  narrow_ = backend_->build(program_, settings_, shape_);
}

std::shared_ptr<const Executable> SkeletonKernels::at(const std::vector<std::int64_t>& sizes) {
  constexpr std::size_t most_kept = 8;
  const auto found =
      std::ranges::find(sized_, sizes, [](const auto& one) -> auto& { return one.first; });
  if (found != sized_.end()) {
    sized_.splice(sized_.begin(), sized_, found);
    return found->second;
  }
  const bool is_wide = !narrow_->module.serves(sizes);
  if (is_wide && !wide_) {
    CallShape shape = shape_;
    shape.is_wide = true;
    wide_ = backend_->build(program_, settings_, shape);
  }
  if (sized_.size() == most_kept) sized_.pop_back();
  return sized_.emplace_front(sizes, (is_wide ? wide_ : narrow_)->at(sizes)).second;
}

std::vector<Failure> SkeletonKernels::run(const Executable& executable, const CheckedCall& call,
                                          const SkeletonArrays& arrays,
                                          std::span<const Failure> only,
                                          std::vector<double>* launch_seconds,
                                          const LaunchOptions& launch) const {
  using List = SkeletonSource::List;
  boost::container::small_vector<Passed, 8> arguments;
  for (const auto [list, number] : sources_) {
    const Type type = program().arguments[arguments.size()].type;
    const auto add_scalar = [&](Bits scalar) {
      arguments.push_back({.size = 1, .scalar = scalar, .type = type, .is_scalar = true});
    };
    if (list == List::fills) {
      add_scalar(call.call.inputs[number].fill);
    } else if (list == List::initial) {
      add_scalar(call.call.initial[number]);
    } else if (list == List::origins) {
      add_scalar(number == 0 ? call.first_point : call.first_row);
    } else if (list == List::inputs) {
      arguments.push_back(arrays.inputs[number]);
    } else {
      arguments.push_back((list == List::outputs ? arrays.outputs : arrays.extras)[number]);
    }
  }
  for (Passed& argument : arguments) {
    if (argument.is_scalar) argument.data = &argument.scalar;
  }
  return executable.run({{arguments.data(), arguments.size()},
                         1,
                         only,
                         launch_seconds,
                         launch.threads,
                         launch.chunk});
}

CallShape shape_of(const SkeletonArrays& arrays, bool on_device) {
  CallShape shape;
  std::size_t bytes = 0;
  for (const Passed& array : arrays.all()) {
    bytes += array.size * size_of(array.type);
    if (array.memory != nullptr && array.memory->device->has_addresses())
      shape.aligned = shape.aligned && is_aligned(array.memory->handle);
  }
  if (!on_device) {
    shape.exceeds_cache = bytes > cached_bytes;
    shape.aligned =
        !shape.exceeds_cache || std::ranges::all_of(arrays.outputs, [&](const Passed& array) {
          return array.size <= 1 || is_aligned(array.data);
        });
  }
  return shape;
}

}  // namespace codegraph::detail
