#include "opencl/opencl_device.hpp"

#include <map>

#include "device/device_list.hpp"
#include "kernel_cache.hpp"
#include "opencl/opencl_queue.hpp"

namespace codegraph::detail {
namespace {

using opencl::check;
using opencl::live_loader;
using opencl::loader;
using opencl::Query;

struct Release {
  void operator()(opencl::Library library) const {
    if (loader().life->is_alive()) loader().release_library(library);
  }
  void operator()(opencl::Entry entry) const {
    if (loader().life->is_alive()) loader().release_entry(entry);
  }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

class OpenclKernels : public DeviceKernels {
 public:
  OpenclKernels(opencl::Queue queue, bool is_on_gpu, Owned<opencl::Library> library,
                const Module& module)
      : queue_(queue), is_on_gpu_(is_on_gpu), library_(std::move(library)) {
    for (const Launch& launch : module.launches) {
      opencl::Result result = 0;
      entries_.emplace_back(loader().create_entry(library_.get(), launch.name.c_str(), &result));
      check(result, "finding a kernel");
    }
  }

  ~OpenclKernels() override {
    if (loader().life->is_alive()) loader().finish(queue_);
  }
  OpenclKernels(const OpenclKernels&) = delete;
  OpenclKernels& operator=(const OpenclKernels&) = delete;

  void launch(const Dispatch& dispatch) const override {
    const auto [stage, parameters, blocks, block, line] = dispatch;
    opencl::Queue queue = line != nullptr ? static_cast<opencl::Queue>(line->handle()) : queue_;
    const opencl::Loader& api = live_loader();
    opencl::Entry entry = entries_[index_of(stage)].get();
    const std::size_t threads = blocks * block;
    const std::scoped_lock lock(mutex_);  // A kernel's parameters are state that threads share.
    for (std::uint32_t at = 0; at < parameters.size(); ++at) {
      check(api.set_parameter(entry, at, parameters[at].bytes, parameters[at].value),
            "setting a parameter");
    }
    const auto turn = is_on_gpu_ ? std::unique_lock<std::mutex>() : take_turn_on_cpu(queue);
    check(api.launch(queue, entry, 1, nullptr, &threads, &block, 0, nullptr, nullptr),
          "launching a kernel");
  }

  void submit() const override { check(live_loader().flush(queue_), "launching a kernel"); }

 private:
  opencl::Queue queue_;
  bool is_on_gpu_;
  Owned<opencl::Library> library_;
  std::vector<Owned<opencl::Entry>> entries_;
  mutable std::mutex mutex_;
};

class OpenclDevice : public Device {
 public:
  OpenclDevice(std::size_t number, opencl::DeviceId id)
      : Device(device_name("opencl", number), text_of(id, Query::device_name),
               number_of(id, Query::global_memory)),
        id_(id),
        is_gpu_((number_of(id, Query::device_type) & opencl::cpu_device) == 0) {
    opencl::Result result = 0;
    context_ = loader().create_context(nullptr, 1, &id_, nullptr, nullptr, &result);
    check(result, "opening a device");
    own_ = std::make_unique<OpenclQueue>(context_, id_);
    queue_ = static_cast<opencl::Queue>(own_->handle());
  }

  bool is_gpu() const override { return is_gpu_; }
  bool has_addresses() const override { return false; }

  Target target() const override {
    live_loader();
    return opencl_target(is_gpu(), number_of(id_, Query::local_memory),
                         number_of(id_, Query::largest_block),
                         number_of(id_, Query::compute_units));
  }

  int largest_block() const override {
    live_loader();
    return static_cast<int>(std::min<std::uint64_t>(number_of(id_, Query::largest_block), 1024));
  }

  void send(DeviceAddress to, const void* from, std::size_t bytes) override {
    check(live_loader().upload(queue_, to.handle, 1, to.offset, bytes, from, 0, nullptr, nullptr),
          "copying to the device");
  }

  void receive(DeviceAddress from, void* to, std::size_t bytes) override {
    check(
        live_loader().download(queue_, from.handle, 1, from.offset, bytes, to, 0, nullptr, nullptr),
        "copying from the device");
  }

 private:
  bool has_float32(opencl::Flags features) const {
    return (number_of(id_, Query::float32_features) & features) == features;
  }

  void check_arithmetic(const ProgramData& program, Math math) const override {
    const auto refuse = [&](std::string_view lack) {
      throw Error(
          fmt::format("{} ({}) cannot run this program: it has no {}", name, description, lack));
    };
    live_loader();
    if (uses_type(program, Type::float64) && number_of(id_, Query::float64_features) == 0)
      refuse("float64");
    if (uses_type(program, Type::float32)) {
      if (!has_float32(opencl::has_infinity_and_nan | opencl::rounds_to_nearest))
        refuse("IEEE float32");
      if (math == Math::exact && !has_float32(opencl::has_subnormals | opencl::divides_exactly)) {
        refuse("subnormal float32, or no correctly rounded division, which Math::exact needs");
      }
    }
  }

  Loaded load(const Module& module, Math /*math*/) override {
    if (module.steps.empty())
      return {std::make_unique<OpenclKernels>(queue_, is_gpu_, nullptr, module), false};
    // Asking for exact division fails the build on a device that lacks it.
    const bool asks = has_float32(opencl::divides_exactly);
    const std::string flags = asks ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    const std::string toolchain =
        fmt::format("{}\n{}\n{}\n{}", description, text_of(id_, Query::device_version),
                    text_of(id_, Query::driver_version), flags);

    Owned<opencl::Library> library;
    const Compiled compiled = compile_with_cache(toolchain, module.source, [&] {
      library = from_source(module.source, flags);
      return binary_of(library.get());
    });
    if (!library) library = from_binary(compiled.binary, flags);
    const bool from_cache = compiled.from_cache && library;
    if (!library) library = from_source(module.source, flags);
    return {std::make_unique<OpenclKernels>(queue_, is_gpu_, std::move(library), module),
            from_cache};
  }

  Owned<opencl::Library> from_source(const std::string& source, const std::string& flags) const {
    opencl::Result result = 0;
    const char* text = source.c_str();
    Owned<opencl::Library> library(loader().from_source(context_, 1, &text, nullptr, &result));
    check(result, "reading kernels");
    result = loader().build(library.get(), 1, &id_, flags.c_str(), nullptr, nullptr);
    if (result != 0) {
      const std::string log =
          opencl::fetch_text([&](std::size_t size, void* buffer, std::size_t* needed) {
            loader().build_info(library.get(), id_, Query::build_log, size, buffer, needed);
          });
      throw Error(fmt::format("the OpenCL compiler of {} failed with error {}:\n{:.4000}",
                              description, result, log));
    }
    return library;
  }

  /// Null if the driver will not have it.
  Owned<opencl::Library> from_binary(const std::string& binary, const std::string& flags) const {
    opencl::Result result = 0;
    const char* bytes = binary.data();
    const std::size_t size = binary.size();
    Owned<opencl::Library> library(
        loader().from_binary(context_, 1, &id_, &size, &bytes, nullptr, &result));
    if (result == 0)
      result = loader().build(library.get(), 1, &id_, flags.c_str(), nullptr, nullptr);
    return result == 0 ? std::move(library) : nullptr;
  }

  static std::string binary_of(opencl::Library library) {
    std::size_t size = 0;
    check(loader().library_info(library, Query::binary_sizes, sizeof size, &size, nullptr),
          "saving kernels");
    std::string binary(size, '\0');
    char* bytes = binary.data();
    check(loader().library_info(library, Query::binaries, sizeof bytes, static_cast<void*>(&bytes),
                                nullptr),
          "saving kernels");
    return binary;
  }

  void* allocate(std::size_t bytes) override {
    const opencl::Loader& api = live_loader();
    const std::uint64_t largest = number_of(id_, Query::largest_allocation);
    if (bytes > largest) {
      throw NoRoom(fmt::format("{} ({}) has no room for an array of {} bytes: it allows {} in one",
                               name, description, bytes, largest));
    }
    opencl::Result result = 0;
    void* handle = api.allocate(context_, opencl::read_write, bytes, nullptr, &result);
    if (result == opencl::allocation_failure) return nullptr;
    check(result, "allocating memory");
    return handle;
  }

  void release(void* handle) noexcept override {
    if (loader().life->is_alive()) loader().release(handle);
  }

  /// Drivers pin a buffer that is made in the host's memory, and know it by its mapped address.
  void* pin(std::size_t bytes) override {
    const opencl::Loader& api = live_loader();
    opencl::Result result = 0;
    void* buffer = api.allocate(context_, opencl::read_write | opencl::in_host_memory, bytes,
                                nullptr, &result);
    if (result != 0) return nullptr;
    void* memory = api.map(queue_, buffer, 1, opencl::maps_to_read_and_write, 0, bytes, 0, nullptr,
                           nullptr, &result);
    if (result != 0) {
      api.release(buffer);
      return nullptr;
    }
    mapped_[memory] = buffer;
    return memory;
  }

  void unpin(void* memory) noexcept override {
    const auto entry = mapped_.extract(memory);
    if (!loader().life->is_alive()) return;
    loader().unmap(queue_, entry.mapped(), memory, 0, nullptr, nullptr);
    loader().release(entry.mapped());
  }

  Queue& own_queue() override { return *own_; }

  std::unique_ptr<Queue> make_queue() override {
    return std::make_unique<OpenclQueue>(context_, id_);
  }

  opencl::DeviceId id_;
  bool is_gpu_;
  opencl::Context context_ = nullptr;  // Devices are kept for good, so it is never released.
  std::unique_ptr<Queue> own_;
  opencl::Queue queue_ = nullptr;  ///< Its handle.
  std::map<void*, void*> mapped_;  ///< The buffers of pinned memory. Its pool has the lock.
};

}  // namespace

std::shared_ptr<Device> open_opencl(std::size_t number) {
  static const auto* const ids = new std::vector(opencl::list_devices());
  static auto* const devices = new DeviceList<OpenclDevice>(ids->size());
  live_loader();
  return devices->get(number,
                      [&] { return std::make_shared<OpenclDevice>(number, (*ids)[number]); });
}

}  // namespace codegraph::detail
