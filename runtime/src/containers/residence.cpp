#include "containers/residence.hpp"

#include <cstring>

#include "containers/device_copies.hpp"

namespace codegraph::detail {
namespace {

DeviceCopies& copies_of(const Passed& array) {
  return DeviceCopies::of(*array.container,
                          {static_cast<std::byte*>(array.data), array.size * size_of(array.type)});
}

}  // namespace

Device* device_holding(const Passed& array) {
  if (array.container == nullptr) return nullptr;
  const auto lock = DeviceCopies::lock_all();
  return copies_of(array).holder().get();
}

Residence::Residence(std::span<Passed> arguments, std::span<const Usage> usages, Device* device) {
  const auto is_moved = [](const Passed& one) { return one.container != nullptr && one.size > 0; };
  if (device != nullptr && device->is_borrowed()) device = nullptr;
  const auto lock = DeviceCopies::lock_all();
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (!is_moved(arguments[at])) continue;
    DeviceCopies& copies = copies_of(arguments[at]);
    copies.claims.claim(usages[at] != Usage::reads);
    // What is there already is held first, so that making room for the rest does not evict it.
    const bool is_there = device != nullptr ? copies.is_on(*device) : !copies.is_host_stale();
    Usage usage = usages[at];
    if (usage == Usage::attempts) usage = is_there ? Usage::updates : Usage::replaces;
    held_.push_back(
        {&copies, is_there && device ? copies.hold_on(*device, false) : nullptr, usage});
  }
  for (Held& held : held_) {
    if (device != nullptr) {
      held.memory = held.copies->hold_on(*device, held.usage != Usage::replaces);
    } else if (held.usage != Usage::replaces) {
      held.copies->fetch();
    } else if (held.copies->is_host_stale()) {
      // Were it evicted meanwhile, it would land on the results.
      held.kept = held.copies->hold_on(*held.copies->holder(), false);
    }
  }
  auto held = held_.begin();
  for (Passed& array : arguments) {
    if (is_moved(array)) array.memory = held++->memory.get();
  }
}

Residence::~Residence() {
  const auto lock = DeviceCopies::lock_all();
  for (Held& held : held_) {
    if (held.usage == Usage::updates || (held.usage == Usage::replaces && has_finished_))
      held.copies->note_written(held.memory);
  }
  held_.clear();
}

bool is_on_host(const Passed& array) {
  if (array.container != nullptr) return !array.container->is_only_on_a_device();
  return array.memory == nullptr;
}

void overwrite_elements(const Passed& array, const void* from) {
  const std::size_t bytes = array.size * size_of(array.type);
  if (array.memory != nullptr) {
    array.memory->device->upload({array.memory->handle}, from, bytes);
    return;
  }
  Passed on_host = array;
  Residence residence({&on_host, 1}, std::array{Usage::replaces}, nullptr);
  std::memcpy(on_host.data, from, bytes);
  residence.finish();
}

void peek_elements(const Passed& array, std::size_t first, std::size_t count, void* to) {
  const std::size_t each = size_of(array.type);
  const auto lock = DeviceCopies::lock_all();
  if (is_on_host(array)) {
    std::memcpy(to, static_cast<const std::byte*>(array.data) + first * each, count * each);
    return;
  }
  const DeviceMemory* memory = array.memory;
  if (array.container != nullptr)
    memory = copies_of(array).hold_on(*copies_of(array).holder(), true).get();
  memory->device->download({memory->handle, first * each}, to, count * each);
}

}  // namespace codegraph::detail
