#include <codegraph/device_view.hpp>

#include <fmt/format.h>

#include "cuda/cuda_device.hpp"

namespace codegraph {
namespace detail {
namespace {

std::size_t bytes_of(std::size_t elements, Type type) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(elements, size_of(type), &bytes)) {
    throw Error(fmt::format("no device can hold {} elements of {}", elements, name_of(type)));
  }
  return bytes;
}

void require_same_size(const DeviceMemory& memory, std::size_t bytes) {
  if (bytes == memory.bytes) return;
  throw Error(fmt::format("cannot copy between {} bytes on the host and {} on the device", bytes,
                          memory.bytes));
}

}  // namespace

SharedMemory allocate_on(std::string_view backend, std::size_t elements, Type type) {
  const std::shared_ptr<Device> device = open_device(backend);
  auto memory =
      for_a_user([&] { return std::make_shared<DeviceMemory>(device, bytes_of(elements, type)); });
  if (memory->bytes > 0) device->zero(memory->handle, memory->bytes);
  return memory;
}

SharedMemory adopt_cuda_pointer(const void* pointer, std::size_t elements, Type type) {
  const std::size_t bytes = bytes_of(elements, type);
  if (reinterpret_cast<std::uintptr_t>(pointer) % size_of(type) != 0) {
    throw Error(
        fmt::format("cuda_view was given {}, which is not aligned for {}", pointer, name_of(type)));
  }
  return std::make_shared<DeviceMemory>(cuda_device_holding(pointer, bytes), bytes,
                                        const_cast<void*>(pointer));
}

void upload(const DeviceMemory& to, const void* from, std::size_t bytes) {
  require_same_size(to, bytes);
  if (bytes > 0) to.device->upload({to.handle}, from, bytes);
}

void download(const DeviceMemory& from, void* to, std::size_t bytes) {
  require_same_size(from, bytes);
  if (bytes > 0) from.device->download({from.handle}, to, bytes);
}

void* handle_of(const DeviceMemory& memory) { return memory.handle; }

}  // namespace detail

void synchronize(std::string_view backend) {
  const std::shared_ptr<detail::Backend> opened = detail::open_backend(backend);
  if (detail::Device* device = opened->as_device()) device->synchronize();
  for (const std::shared_ptr<detail::Backend>& member : opened->members())
    synchronize(member->name);
}

}  // namespace codegraph
