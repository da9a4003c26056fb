#pragma once

#include <cstddef>

namespace codegraph::detail {

/// A byte of an array on a device.
struct DeviceAddress {
  void* handle;
  std::size_t offset = 0;
};

/// A line of work on a device, which overlaps with its other lines and is not ordered with them.
/// Only `wait` waits, so the host's memory must be left alone until then. It is for one thread at a
/// time.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  virtual void send(DeviceAddress to, const void* from, std::size_t bytes) = 0;
  virtual void receive(DeviceAddress from, void* to, std::size_t bytes) = 0;
  virtual void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) = 0;
  virtual void zero(void* handle, std::size_t bytes) = 0;

  /// A thread that `sleeps` leaves its core to others, and is slower to go on.
  virtual void wait(bool sleeps) = 0;

  /// The driver's name for it.
  virtual void* handle() const = 0;
};

}  // namespace codegraph::detail
