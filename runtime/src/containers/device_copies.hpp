#pragma once

#include <list>
#include <mutex>

#include <codegraph/container.hpp>

#include "containers/snapshot.hpp"
#include "containers/task_claims.hpp"
#include "device/device.hpp"

namespace codegraph::detail {

/// The copies that devices have of a container's contents. All are current, but for what the
/// host has changed since its snapshot; one that would not be is freed. Any thread's allocation may
/// evict one, so all of them are under one lock, which the caller of each member must hold.
class DeviceCopies {
 public:
  using Lock = std::unique_lock<std::recursive_mutex>;
  static Lock lock_all();

  /// A container's, whose array is now this one.
  static DeviceCopies& of(const Container& container, std::span<std::byte> array);

  /// Frees the copy on a device that has gone longest unused. Returns false if a call has them all.
  static bool evict_from(const Device& device);

  explicit DeviceCopies(const Container& owner) : owner_(&owner) {}
  ~DeviceCopies() { free_all(); }
  DeviceCopies(const DeviceCopies&) = delete;
  DeviceCopies& operator=(const DeviceCopies&) = delete;

  bool is_host_stale() const { return owner_->is_only_on_a_device(); }

  bool is_on(const Device& device) const;

  /// One that has the contents, or null.
  std::shared_ptr<Device> holder() const;

  /// Makes the host's array current.
  void fetch();

  /// The same, and lets the host write to it.
  void lend();

  /// The copy on a device, which cannot be evicted until the result goes. Without `needs_contents`
  /// it may be new memory, which becomes a copy only through `note_written`.
  std::shared_ptr<const DeviceMemory> hold_on(Device& device, bool needs_contents);

  /// Makes this memory the only place that has the contents; or, if it is null, the host.
  void note_written(std::shared_ptr<const DeviceMemory> memory);

  /// Returns false, having done nothing, if the other's device has no room.
  bool copy_from(DeviceCopies& other);

  Transfers transfers;
  TaskClaims claims;

 private:
  struct Copy {
    DeviceCopies* of;
    std::shared_ptr<const DeviceMemory> memory;
  };

  /// Of all containers, the least recently used first.
  static std::list<Copy>& all();

  void add(std::shared_ptr<const DeviceMemory> memory);
  void free_all_but(const DeviceMemory* kept);
  void free_all() { free_all_but(nullptr); }
  void settle(const DeviceMemory* kept);
  void set_state(Container::State state) { owner_->state_.store(state, std::memory_order_release); }

  const Container* owner_;
  std::span<std::byte> array_;
  std::vector<std::list<Copy>::iterator> copies_;
  Snapshot snapshot_;
};

}  // namespace codegraph::detail
