#include "cuda/cuda_queue.hpp"

namespace codegraph::detail {
namespace {

using cuda::ContextScope;
using cuda::driver;

class CudaQueue : public Queue {
 public:
  CudaQueue(cuda::Context context, cuda::Stream stream) : context_(context), stream_(stream) {}

  ~CudaQueue() override {
    if (stream_ == nullptr) return;
    cuda::free_in(context_, [&] {
      if (alarm_ != nullptr) driver().destroy_event(alarm_);
      driver().destroy_stream(stream_);
    });
  }

  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;

  void send(DeviceAddress to, const void* from, std::size_t bytes) override {
    const ContextScope scope(context_);
    driver().check(driver().queue_upload(pointer_to(to), from, bytes, stream_),
                   "copying to the device");
  }

  void receive(DeviceAddress from, void* to, std::size_t bytes) override {
    const ContextScope scope(context_);
    driver().check(driver().queue_download(to, pointer_to(from), bytes, stream_),
                   "copying from the device");
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override {
    const ContextScope scope(context_);
    driver().check(driver().copy(pointer_to(to), pointer_to(from), bytes, stream_),
                   "copying on the device");
  }

  void zero(void* handle, std::size_t bytes) override {
    const ContextScope scope(context_);
    driver().check(driver().fill(handle, 0, bytes, stream_), "clearing memory");
  }

  void wait(bool sleeps) override {
    const ContextScope scope(context_);
    if (!sleeps) {
      driver().check(driver().synchronize(stream_), "waiting for the device");
      return;
    }
    constexpr unsigned blocks_and_is_not_timed = 3;
    if (alarm_ == nullptr)
      driver().check(driver().create_event(&alarm_, blocks_and_is_not_timed), "making an event");
    driver().check(driver().record_event(alarm_, stream_), "recording an event");
    driver().check(driver().wait_for_event(alarm_), "waiting for the device");
  }

  void* handle() const override { return stream_; }

 private:
  cuda::Context context_;
  cuda::Stream stream_;
  cuda::Event alarm_ = nullptr;
};

}  // namespace

std::unique_ptr<Queue> make_cuda_queue(cuda::Context context) {
  constexpr unsigned ignores_the_default_stream = 1;
  const ContextScope scope(context);
  cuda::Stream stream = nullptr;
  driver().check(driver().create_stream(&stream, ignores_the_default_stream), "making a stream");
  return std::make_unique<CudaQueue>(context, stream);
}

std::unique_ptr<Queue> default_cuda_queue(cuda::Context context) {
  return std::make_unique<CudaQueue>(context, nullptr);
}

}  // namespace codegraph::detail
