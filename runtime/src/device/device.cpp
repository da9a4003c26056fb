#include "device/device.hpp"

#include <fmt/format.h>

#include <atomic>
#include <limits>

#include "containers/device_copies.hpp"
#include "device/device_executable.hpp"
#include "device/staging.hpp"
#include "system/stopwatch.hpp"

namespace codegraph::detail {
namespace {

std::atomic<std::size_t> uploaded_bytes = 0;
std::atomic<std::size_t> downloaded_bytes = 0;

}  // namespace

std::string device_name(std::string_view kind, std::size_t number) {
  return number == 0 ? std::string(kind) : fmt::format("{}:{}", kind, number);
}

std::shared_ptr<Device> open_device(std::string_view backend) {
  const std::shared_ptr<Backend> opened = open_backend(backend);
  if (Device* device = opened->as_device()) return device->shared_from_this();
  throw Error(fmt::format("the back end '{}' has no memory of its own: pass it arrays on the host",
                          backend));
}

Device::Device(std::string with_name, std::string with_description, std::size_t capacity)
    : Backend(std::move(with_name), std::move(with_description)),
      pool_({[this](std::size_t bytes) { return allocate(bytes); },
             [this](void* handle) { release(handle); }},
            capacity, capacity / 16),  // The rest of the process may want the memory too.
      pinned_({[this](std::size_t bytes) { return pin(bytes); },
               [this](void* memory) { unpin(memory); }},
              std::numeric_limits<std::size_t>::max(), most_pinned) {}

std::unique_ptr<Executable> Device::build(const Program& program, const Settings& settings,
                                          const CallShape& shape) {
  check_arithmetic(program.data(), settings.math);
  Module module = generate(program.data(), target(), settings, shape);
  Loaded loaded = load(module, settings.math);
  return std::make_unique<DeviceExecutable>(shared_from_this(), std::move(module),
                                            std::move(loaded.kernels), loaded.from_cache);
}

void* Device::take(std::size_t bytes) {
  if (void* handle = pool_.take(bytes)) return handle;
  drop_spares();
  const auto lock = DeviceCopies::lock_all();
  const std::size_t limit = pool_.use().limit;
  for (bool has_freed = bytes <= limit; has_freed; has_freed = DeviceCopies::evict_from(*this)) {
    if (void* handle = pool_.take(bytes)) return handle;
  }
  throw NoRoom(fmt::format(
      "{} ({}) has no room for an array of {} bytes: {} are in use, and its limit is {}", name,
      description, bytes, pool_.use().in_use, limit));
}

void Device::give_back(void* handle, std::size_t bytes) noexcept {
  pool_.give_back(handle, bytes, !is_borrowed());
}

void Device::enlist(const Keeper& keeper) {
  const std::scoped_lock lock(keepers_mutex_);
  keepers_.insert(&keeper);
}

void Device::dismiss(const Keeper& keeper) {
  const std::scoped_lock lock(keepers_mutex_);
  keepers_.erase(&keeper);
}

void Device::drop_spares() {
  const std::scoped_lock lock(keepers_mutex_);
  for (const Keeper* keeper : keepers_) keeper->drop_spares();
}

std::size_t Device::room() const {
  const MemoryUse use = pool_.use();
  return std::max(use.limit - std::min(use.limit, use.in_use), use.limit / 8);
}

std::shared_ptr<std::byte> Device::take_pinned(std::size_t bytes) {
  void* memory = pinned_.take(bytes);
  if (memory == nullptr)
    throw NoRoom(
        fmt::format("{} ({}) cannot pin {} bytes of the host's", name, description, bytes));
  return {static_cast<std::byte*>(memory), [device = shared_from_this(), bytes](void* done) {
            device->pinned_.give_back(done, bytes, !device->is_borrowed());
          }};
}

std::shared_ptr<Queue> Device::take_queue() {
  std::unique_ptr<Queue> queue;
  if (const std::scoped_lock lock(queues_mutex_); !idle_queues_.empty()) {
    queue = std::move(idle_queues_.back());
    idle_queues_.pop_back();
  }
  if (!queue) queue = make_queue();
  return {queue.release(), [device = shared_from_this()](Queue* done) {
            std::unique_ptr<Queue> owned(done);
            try {
              owned->wait(false);
              const std::scoped_lock lock(device->queues_mutex_);
              if (!device->is_borrowed()) device->idle_queues_.push_back(std::move(owned));
            } catch (const std::exception&) {
              return;  // Whoever needed its work has waited for that, and heard of this.
            }
          }};
}

void Device::upload(DeviceAddress to, const void* from, std::size_t bytes) {
  if (!is_worth_staging(*this, bytes) || !upload_staged(*this, to, from, bytes))
    send(to, from, bytes);
  count_transfers({.to_device = bytes});
}

void Device::download(DeviceAddress from, void* to, std::size_t bytes) {
  if (!is_worth_staging(*this, bytes) || !download_staged(*this, from, to, bytes))
    receive(from, to, bytes);
  count_transfers({.to_host = bytes});
}

void Device::count_transfers(const Transfers& moved) {
  uploaded_bytes.fetch_add(moved.to_device, std::memory_order_relaxed);
  downloaded_bytes.fetch_add(moved.to_host, std::memory_order_relaxed);
}

Transfers Device::transfers() { return {uploaded_bytes, downloaded_bytes}; }

double Device::time(const std::function<void()>& queue) {
  synchronize();
  return time_on_host([&] {
    queue();
    synchronize();
  });
}

}  // namespace codegraph::detail
