#include "opencl/opencl_queue.hpp"

namespace codegraph::detail {
namespace {

struct CpuTurn {
  std::mutex mutex;
  opencl::Queue queue = nullptr;  ///< The only one that may have kernels.
};

constinit CpuTurn cpu_turn;

}  // namespace

std::unique_lock<std::mutex> take_turn_on_cpu(opencl::Queue queue) {
  std::unique_lock lock(cpu_turn.mutex);
  if (cpu_turn.queue != nullptr && cpu_turn.queue != queue)
    opencl::check(opencl::live_loader().finish(cpu_turn.queue), "waiting for the device");
  cpu_turn.queue = queue;
  return lock;
}

OpenclQueue::OpenclQueue(opencl::Context context, opencl::DeviceId device) {
  opencl::Result result = 0;
  queue_ = opencl::live_loader().create_queue(context, device, 0, &result);
  opencl::check(result, "making a queue");
}

OpenclQueue::~OpenclQueue() {
  if (!opencl::loader().life->is_alive()) return;
  if (const std::scoped_lock lock(cpu_turn.mutex); cpu_turn.queue == queue_) {
    opencl::loader().finish(queue_);
    cpu_turn.queue = nullptr;
  }
  opencl::loader().release_queue(queue_);
}

void OpenclQueue::send(DeviceAddress to, const void* from, std::size_t bytes) {
  opencl::check(opencl::live_loader().upload(queue_, to.handle, 0, to.offset, bytes, from, 0,
                                             nullptr, nullptr),
                "copying to the device");
}

void OpenclQueue::receive(DeviceAddress from, void* to, std::size_t bytes) {
  opencl::check(opencl::live_loader().download(queue_, from.handle, 0, from.offset, bytes, to, 0,
                                               nullptr, nullptr),
                "copying from the device");
}

void OpenclQueue::copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) {
  opencl::check(opencl::live_loader().copy(queue_, from.handle, to.handle, from.offset, to.offset,
                                           bytes, 0, nullptr, nullptr),
                "copying on the device");
}

void OpenclQueue::zero(void* handle, std::size_t bytes) {
  const std::uint32_t pattern = 0;
  const std::size_t unit = bytes % sizeof pattern == 0 ? sizeof pattern : 1;
  opencl::check(
      opencl::live_loader().fill(queue_, handle, &pattern, unit, 0, bytes, 0, nullptr, nullptr),
      "clearing memory");
}

void OpenclQueue::wait(bool /*sleeps*/) {
  opencl::check(opencl::live_loader().finish(queue_), "waiting for the device");
}

}  // namespace codegraph::detail
