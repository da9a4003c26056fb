#pragma once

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

}  // namespace codegraph::detail
