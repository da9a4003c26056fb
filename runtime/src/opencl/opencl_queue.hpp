#pragma once

#include <mutex>

#include "device/queue.hpp"
#include "opencl/loader.hpp"

namespace codegraph::detail {

class OpenclQueue : public Queue {
 public:
  OpenclQueue(opencl::Context context, opencl::DeviceId device);
  ~OpenclQueue() override;
  OpenclQueue(const OpenclQueue&) = delete;
  OpenclQueue& operator=(const OpenclQueue&) = delete;

  void send(DeviceAddress to, const void* from, std::size_t bytes) override;
  void receive(DeviceAddress from, void* to, std::size_t bytes) override;
  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override;
  void zero(void* handle, std::size_t bytes) override;

  /// Whether the thread sleeps is up to the driver.
  void wait(bool sleeps) override;

  void* handle() const override { return queue_; }

 private:
  opencl::Queue queue_;
};

/// Waits for the kernels in a CPU's other queues. The lock is to be held until the next is in this
/// one. Kernels that overlapped would only share the cores, and PoCL aborts the process if a wider
/// launch of a kernel begins while a narrower one runs, even on another of its devices.
[[nodiscard]] std::unique_lock<std::mutex> take_turn_on_cpu(opencl::Queue queue);

}  // namespace codegraph::detail
