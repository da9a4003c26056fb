#include "device/device.hpp"

#include <fmt/format.h>

#include "device/device_executable.hpp"
#include "system/stopwatch.hpp"

namespace codegraph::detail {
namespace {

constexpr std::size_t most_spare_bytes = std::size_t{256} << 20U;

}  // namespace

std::string device_name(std::string_view kind, std::size_t number) {
  return number == 0 ? std::string(kind) : fmt::format("{}:{}", kind, number);
}

std::unique_ptr<Executable> Device::build(const Program& program, const Options& options,
                                          const CallShape& shape) {
  const Target target = target_for(program.data(), options.math);
  Module module = generate(program.data(), target, settings_of(options), shape);
  Loaded loaded = load(module, options.math);
  return std::make_unique<DeviceExecutable>(shared_from_this(), std::move(module),
                                            std::move(loaded.kernels), loaded.from_cache);
}

void* Device::take(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (auto spare = spare_.extract(bytes)) {
    spare_bytes_ -= bytes;
    return spare.mapped();
  }
  void* handle = allocate(bytes);
  if (handle == nullptr) {
    for (const auto& [size, spare] : spare_) release(spare);
    spare_.clear();
    spare_bytes_ = 0;
    handle = allocate(bytes);
  }
  if (handle == nullptr) {
    throw Error(
        fmt::format("{} ({}) has no room for an array of {} bytes", name, description, bytes));
  }
  return handle;
}

void Device::give_back(void* handle, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  if (is_borrowed() || bytes > most_spare_bytes) {
    release(handle);
    return;
  }
  while (spare_bytes_ + bytes > most_spare_bytes) {
    const auto largest = spare_.extract(std::prev(spare_.end()));
    spare_bytes_ -= largest.key();
    release(largest.mapped());
  }
  spare_.emplace(bytes, handle);
  spare_bytes_ += bytes;
}

double Device::time(const std::function<void()>& queue) {
  synchronize();
  return time_on_host([&] {
    queue();
    synchronize();
  });
}

}  // namespace codegraph::detail
