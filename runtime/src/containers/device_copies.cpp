#include "containers/device_copies.hpp"

#include <algorithm>

namespace codegraph::detail {

// Neither is ever destroyed, since a container may be a global.
DeviceCopies::Lock DeviceCopies::lock_all() {
  static auto* const mutex = new std::recursive_mutex;
  return Lock(*mutex);
}

std::list<DeviceCopies::Copy>& DeviceCopies::all() {
  static auto* const copies = new std::list<Copy>;
  return *copies;
}

DeviceCopies& DeviceCopies::of(const Container& container, std::span<std::byte> array) {
  if (!container.copies_) container.copies_ = std::make_unique<DeviceCopies>(container);
  container.is_passed_ = true;
  container.copies_->array_ = array;
  return *container.copies_;
}

bool DeviceCopies::evict_from(const Device& device) {
  const auto idle = std::ranges::find_if(all(), [&](const Copy& copy) {
    return copy.memory->device.get() == &device && copy.memory.use_count() == 1;
  });
  if (idle == all().end()) return false;
  DeviceCopies& copies = *idle->of;
  if (copies.copies_.size() == 1) {
    copies.fetch();
    copies.snapshot_.forget();
    copies.set_state(Container::State::unwatched);
  }
  std::erase(copies.copies_, idle);
  all().erase(idle);
  return true;
}

bool DeviceCopies::is_on(const Device& device) const {
  return std::ranges::any_of(
      copies_, [&](const auto& copy) { return copy->memory->device.get() == &device; });
}

std::shared_ptr<Device> DeviceCopies::holder() const {
  return copies_.empty() ? nullptr : copies_.back()->memory->device;
}

void DeviceCopies::fetch() {
  if (!is_host_stale()) return;
  const DeviceMemory& memory = *copies_.front()->memory;
  memory.device->download({memory.handle}, array_.data(), array_.size());
  transfers.to_host += array_.size();
  set_state(Container::State::shared);
}

void DeviceCopies::lend() {
  fetch();
  if (!copies_.empty() && !snapshot_.exists() && !snapshot_.take(array_)) free_all();
  set_state(Container::State::unwatched);
}

/// Sends what the host has changed to one copy, and frees the others if that is anything.
void DeviceCopies::settle(const DeviceMemory* kept) {
  if (!snapshot_.exists()) return;
  for (const auto [first, bytes] : snapshot_.find_changes(array_)) {
    free_all_but(kept);
    if (kept == nullptr) break;
    kept->device->upload({kept->handle, first}, &array_[first], bytes);
    transfers.to_device += bytes;
  }
  snapshot_.forget();
  set_state(copies_.empty() ? Container::State::unwatched : Container::State::shared);
}

std::shared_ptr<const DeviceMemory> DeviceCopies::hold_on(Device& device, bool needs_contents) {
  const auto found = std::ranges::find(copies_, &device,
                                       [](const auto& copy) { return copy->memory->device.get(); });
  std::shared_ptr<const DeviceMemory> memory;
  if (found != copies_.end()) {
    all().splice(all().end(), all(), *found);
    memory = (*found)->memory;
  }
  if (needs_contents) settle(memory.get());
  if (memory) return memory;

  memory = std::make_shared<DeviceMemory>(device.shared_from_this(), array_.size());
  if (!needs_contents) return memory;
  fetch();
  device.upload({memory->handle}, array_.data(), array_.size());
  transfers.to_device += array_.size();
  add(memory);
  set_state(Container::State::shared);
  return memory;
}

void DeviceCopies::note_written(std::shared_ptr<const DeviceMemory> memory) {
  free_all_but(memory.get());
  snapshot_.forget();
  set_state(memory ? Container::State::stale : Container::State::unwatched);
  if (memory && copies_.empty()) add(std::move(memory));
}

bool DeviceCopies::copy_from(DeviceCopies& other) {
  if (!other.is_host_stale()) return false;
  const std::shared_ptr<Device> device = other.holder();
  const std::shared_ptr<const DeviceMemory> from = other.hold_on(*device, true);
  std::shared_ptr<const DeviceMemory> to;
  try {
    to = hold_on(*device, false);
  } catch (const Error&) {
    return false;
  }
  device->copy(to->handle, from->handle, from->bytes);
  note_written(std::move(to));
  return true;
}

void DeviceCopies::add(std::shared_ptr<const DeviceMemory> memory) {
  copies_.reserve(copies_.size() + 1);
  copies_.push_back(all().insert(all().end(), {this, std::move(memory)}));
}

void DeviceCopies::free_all_but(const DeviceMemory* kept) {
  std::erase_if(copies_, [&](const auto& copy) {
    const bool goes = copy->memory.get() != kept;
    if (goes) all().erase(copy);
    return goes;
  });
}

}  // namespace codegraph::detail
