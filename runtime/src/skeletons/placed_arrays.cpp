#include "skeletons/placed_arrays.hpp"

#include <fmt/format.h>

#include <cstring>

namespace codegraph::detail {

ArrayUses::ArrayUses(const CheckedCall& call, Usage of_outputs) {
  const auto add = [&](const SkeletonArgument& argument, Usage usage) {
    passed.push_back(argument.passed);
    usages.push_back(usage);
  };
  for (const SkeletonArgument& output : call.call.outputs) add(output, of_outputs);
  for (std::size_t at = 0; at < call.call.inputs.size(); ++at) {
    add(call.call.inputs[at], Usage::reads);
    if (const std::optional<std::size_t> output = call.form.inputs[at].updated_as)
      usages[*output] = Usage::updates;
  }
  for (const SkeletonArgument& extra : call.call.extras) add(extra, Usage::reads);
}

PlacedArrays::PlacedArrays(const CheckedCall& call, Device* device, bool may_fail)
    : PlacedArrays(call, device, ArrayUses(call, may_fail ? Usage::attempts : Usage::replaces)) {}

PlacedArrays::PlacedArrays(const CheckedCall& call, Device* device, ArrayUses uses)
    : arrays_(call.call),
      residence_({uses.passed.data(), uses.passed.size()}, {uses.usages.data(), uses.usages.size()},
                 device) {
  auto next = uses.passed.begin();
  for (std::vector<Passed>* list : {&arrays_.outputs, &arrays_.inputs, &arrays_.extras}) {
    for (Passed& array : *list) {
      array = *next++;
      array.container = nullptr;
    }
  }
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
  for (Passed& output : drafts_.outputs) {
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
