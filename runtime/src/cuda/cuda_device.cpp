#include "cuda/cuda_device.hpp"

#include <algorithm>
#include <map>

#include "cuda/cuda_kernels.hpp"
#include "cuda/cuda_queue.hpp"
#include "cuda/nvrtc.hpp"
#include "device/device_list.hpp"

namespace codegraph::detail {
namespace {

using cuda::ContextScope;
using cuda::driver;
using cuda::free_in;

/// Host memory that is pinned, and that kernels can reach.
constexpr unsigned mapped = 2;

class Event {
 public:
  Event() { driver().check(driver().create_event(&event_, 0), "making an event"); }
  ~Event() { driver().destroy_event(event_); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record() const {
    driver().check(driver().record_event(event_, nullptr), "recording an event");
  }

  double seconds_since(const Event& start) const {
    float milliseconds = 0;
    driver().check(driver().milliseconds_between(&milliseconds, start.event_, event_),
                   "timing a launch");
    return 1e-3 * milliseconds;
  }

 private:
  cuda::Event event_ = nullptr;
};

struct Gpu {
  std::string name;
  std::string model;
  int capability;
  int multiprocessors;
  cuda::Nvrtc compiler;
  cuda::Context primary;
  std::size_t bytes = 0;
  std::string bus_address;
};

Gpu examine(std::size_t number) {
  const cuda::Driver& api = driver();
  const auto ask = [&](cuda::Result result) { api.check(result, "asking about a device"); };
  int device = 0;
  int version = 0;
  int major = 0;
  int minor = 0;
  int multiprocessors = 0;
  std::array<char, 256> model{};
  ask(api.version(&version));
  ask(api.device(&device, static_cast<int>(number)));
  ask(api.device_name(model.data(), model.size(), device));
  ask(api.device_attribute(&major, cuda::DeviceAttribute::capability_major, device));
  ask(api.device_attribute(&minor, cuda::DeviceAttribute::capability_minor, device));
  ask(api.device_attribute(&multiprocessors, cuda::DeviceAttribute::multiprocessors, device));
  Gpu gpu{device_name("cuda", number), model.data(), 10 * major + minor, multiprocessors,
          cuda::Nvrtc(version / 1000), nullptr};
  ask(api.device_bytes(&gpu.bytes, device));
  std::array<char, 32> address{};
  if (api.bus_address(address.data(), address.size(), device) == 0)
    gpu.bus_address = address.data();
  api.check(api.retain_primary_context(&gpu.primary, device), "opening a device");
  return gpu;
}

class CudaDevice : public Device {
 public:
  CudaDevice(Gpu gpu, cuda::Context context)
      : Device(gpu.name, gpu.model, gpu.bytes),
        gpu_(std::move(gpu)),
        context_(context),
        own_(default_cuda_queue(context)) {}

  /// The same GPU, in a context that the caller made.
  std::shared_ptr<Device> in_context(cuda::Context context) {
    if (context == nullptr || context == context_) return shared_from_this();
    const std::scoped_lock lock(mutex_);
    std::erase_if(borrowed_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Device> device = borrowed_[context].lock();
    if (!device) borrowed_[context] = device = std::make_shared<CudaDevice>(gpu_, context);
    return device;
  }

  bool is_gpu() const override { return true; }
  Target target() const override { return cuda_target(gpu_.multiprocessors); }
  int largest_block() const override { return target().largest_block; }
  std::string bus_address() const override { return gpu_.bus_address; }
  bool has_addresses() const override { return true; }
  bool is_borrowed() const override { return context_ != gpu_.primary; }

  void send(DeviceAddress to, const void* from, std::size_t bytes) override {
    const ContextScope scope(context_);
    driver().check(driver().upload(pointer_to(to), from, bytes), "copying to the device");
  }

  void receive(DeviceAddress from, void* to, std::size_t bytes) override {
    const ContextScope scope(context_);
    driver().check(driver().download(to, pointer_to(from), bytes), "copying from the device");
  }

  /// They share one page, which lasts as long as the context. With unified addressing, which every
  /// 64-bit driver has, the device knows it by the host's address.
  std::shared_ptr<volatile std::uint32_t> take_alarm() override {
    if (is_borrowed()) return nullptr;
    const std::scoped_lock lock(mutex_);
    if (alarms_.empty()) {
      constexpr std::size_t words = 1024;
      const ContextScope scope(context_);
      void* page = nullptr;
      if (driver().allocate_on_host(&page, words * sizeof(std::uint32_t), mapped) != 0)
        return nullptr;
      for (std::size_t at = 0; at < words; ++at)
        alarms_.emplace_back(static_cast<std::uint32_t*>(page) + at, [](auto*) {});
    }
    const auto idle =
        std::ranges::find(alarms_, 1, &std::shared_ptr<volatile std::uint32_t>::use_count);
    return idle != alarms_.end() ? *idle : nullptr;
  }

  std::shared_ptr<void> map_host_memory(std::size_t bytes) override {
    void* memory = pin(bytes);
    if (memory == nullptr) return nullptr;
    return {memory, [this, kept = shared_from_this()](void* done) { unpin(done); }};
  }

  double time(const std::function<void()>& queue) override {
    const ContextScope scope(context_);
    const Event start;
    const Event stop;
    start.record();
    queue();
    stop.record();
    synchronize();
    return stop.seconds_since(start);
  }

 private:
  Loaded load(const Module& module, Math math) override {
    const Compiled compiled = gpu_.compiler.compile(module.source, gpu_.capability, math);
    return {load_cuda_kernels(context_, compiled.binary, module, gpu_.capability),
            compiled.from_cache};
  }

  void* allocate(std::size_t bytes) override {
    const ContextScope scope(context_);
    void* handle = nullptr;
    const cuda::Result result = driver().allocate(&handle, bytes);
    if (result == cuda::out_of_memory) return nullptr;
    driver().check(result, "allocating memory");
    return handle;
  }

  void release(void* handle) noexcept override {
    free_in(context_, [&] {
      driver().synchronize(nullptr);
      driver().release(handle);
    });
  }

  void* pin(std::size_t bytes) override {
    const ContextScope scope(context_);
    void* memory = nullptr;
    return driver().allocate_on_host(&memory, bytes, mapped) == 0 ? memory : nullptr;
  }

  void unpin(void* memory) noexcept override {
    free_in(context_, [&] { driver().release_on_host(memory); });
  }

  Queue& own_queue() override { return *own_; }
  std::unique_ptr<Queue> make_queue() override { return make_cuda_queue(context_); }

  Gpu gpu_;
  cuda::Context context_;
  std::unique_ptr<Queue> own_;
  std::mutex mutex_;
  std::map<cuda::Context, std::weak_ptr<Device>> borrowed_;
  std::vector<std::shared_ptr<volatile std::uint32_t>> alarms_;
};

std::shared_ptr<CudaDevice> open_gpu(std::size_t number) {
  static auto* const devices = [] {
    int count = 0;
    driver().check(driver().device_count(&count), "counting devices");
    return new DeviceList<CudaDevice>(static_cast<std::size_t>(count));
  }();
  driver().life->require("CUDA");
  return devices->get(number, [&] {
    const Gpu gpu = examine(number);
    return std::make_shared<CudaDevice>(gpu, gpu.primary);
  });
}

}  // namespace

std::shared_ptr<Device> open_cuda(std::size_t number) { return open_gpu(number); }

std::shared_ptr<Device> cuda_device_holding(const void* pointer, std::size_t bytes) {
  if (bytes == 0) return open_cuda(0);
  driver().life->require("CUDA");
  using Attribute = cuda::PointerAttribute;
  cuda::Context context = nullptr;  // Stays null for memory from a pool.
  unsigned memory_type = 0;
  int number = 0;
  std::uintptr_t start = 0;
  std::size_t size = 0;
  constexpr std::array attributes{Attribute::context, Attribute::memory_type, Attribute::device,
                                  Attribute::range_start, Attribute::range_size};
  const std::array<void*, 5> results{static_cast<void*>(&context), &memory_type, &number, &start,
                                     &size};
  driver().check(
      driver().pointer_attributes(attributes.size(), attributes.data(), results.data(), pointer),
      "asking about a pointer");

  if (memory_type == 0)
    throw Error(fmt::format("cuda_view was given {}, which is not CUDA memory", pointer));
  const std::size_t available = start + size - reinterpret_cast<std::uintptr_t>(pointer);
  if (bytes > available) {
    throw Error(fmt::format("cuda_view was asked for {} bytes, but the allocation ends after {}",
                            bytes, available));
  }
  return open_gpu(static_cast<std::size_t>(number))->in_context(context);
}

}  // namespace codegraph::detail
