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

std::shared_ptr<Device> device_with_most(std::span<const Passed> arguments,
                                         std::span<const Usage> usages) {
  boost::container::small_vector<std::pair<std::shared_ptr<Device>, std::size_t>, 2> bytes;
  const auto lock = DeviceCopies::lock_all();
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Passed& array = arguments[at];
    if (array.container == nullptr || usages[at] >= Usage::replaces) continue;
    std::shared_ptr<Device> device = copies_of(array).holder();
    if (!device || (!array.container->is_only_on_a_device() && !device->is_gpu())) continue;
    auto entry = std::ranges::find(bytes, device, [](const auto& one) { return one.first; });
    if (entry == bytes.end()) entry = bytes.emplace(entry, std::move(device), 0);
    entry->second += array.size * size_of(array.type);
  }
  if (bytes.empty()) return nullptr;
  return std::ranges::max_element(bytes, {}, [](const auto& one) { return one.second; })->first;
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
