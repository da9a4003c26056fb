#include <codegraph/device_memory.hpp>

#include "containers/device_copies.hpp"

namespace codegraph {

Transfers transfers() { return detail::Device::transfers(); }

MemoryUse memory_use(std::string_view backend) {
  return detail::open_device(backend)->pool().use();
}

void set_memory_limit(std::string_view backend, std::size_t bytes) {
  const std::shared_ptr<detail::Backend> named = detail::open_backend(backend);
  for (const std::shared_ptr<detail::Backend>& member : named->members()) {
    if (member->as_device() != nullptr) set_memory_limit(member->name, bytes);
  }
  if (!named->members().empty()) return;
  const std::shared_ptr<detail::Device> device = detail::open_device(backend);
  if (bytes < device->pool().use().in_use) device->drop_spares();
  const auto lock = detail::DeviceCopies::lock_all();
  while (!device->pool().set_limit(bytes) && detail::DeviceCopies::evict_from(*device)) {
  }
}

}  // namespace codegraph
