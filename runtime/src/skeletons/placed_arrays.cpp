#include "skeletons/placed_arrays.hpp"

#include <fmt/format.h>

#include <cstring>

namespace codegraph::detail {
namespace {

std::span<const Usage> allowing_failure(Usages& usages, bool may_fail) {
  if (may_fail) std::ranges::replace(usages, Usage::replaces, Usage::attempts);
  return {usages.data(), usages.size()};
}

}  // namespace

Usages usages_of(const CheckedCall& call) {
  Usages usages(call.call.outputs.size(), Usage::replaces);
  usages.resize(usages.size() + call.call.inputs.size() + call.call.extras.size(), Usage::reads);
  for (const SkeletonForm::Input& input : call.form.inputs) {
    if (input.updated_as) usages[*input.updated_as] = Usage::updates;
  }
  return usages;
}

PlacedArrays::PlacedArrays(const SkeletonArrays& given, Usages usages, Device* device,
                           bool may_fail)
    : arrays_(given), residence_(arrays_.all(), allowing_failure(usages, may_fail), device) {
  for (Passed& array : arrays_.all()) array.container = nullptr;
}

Device* device_of_views(const CheckedCall& call) {
  const SkeletonArgument* first = nullptr;
  for (const auto list : {call.call.outputs, call.call.inputs, call.call.extras}) {
    for (const SkeletonArgument& argument : list) {
      const DeviceMemory* memory = argument.passed.memory;
      if (memory == nullptr || memory->bytes == 0) continue;
      if (first == nullptr) first = &argument;
      if (memory->device == first->passed.memory->device) continue;
      throw Error(
          fmt::format("{}: arguments {} and {} are on different devices, or in different contexts",
                      call.call.name, first->position, argument.position));
    }
  }
  return first != nullptr ? first->passed.memory->device.get() : nullptr;
}

DraftOutputs::DraftOutputs(const SkeletonArrays& arrays) : finals_(arrays), drafts_(arrays) {
  for (Passed& output : drafts_.all().first(drafts_.outputs.size())) {
    const std::size_t bytes = output.size * size_of(output.type);
    if (output.memory != nullptr) {
      output.memory = &on_device_.emplace_back(output.memory->device, bytes);
    } else {
      output.data = on_host_.emplace_back(bytes).data();
    }
  }
}

void DraftOutputs::commit() const {
  for (std::size_t at = 0; at < drafts_.outputs.size(); ++at) {
    const Passed& from = drafts_.outputs[at];
    const Passed& to = finals_.outputs[at];
    if (to.memory != nullptr) {
      to.memory->device->copy(to.memory->handle, from.memory->handle, from.memory->bytes);
      if (to.memory->device->is_borrowed()) to.memory->device->synchronize();
    } else {
      std::memcpy(to.data, from.data, to.size * size_of(to.type));
    }
  }
}

}  // namespace codegraph::detail
