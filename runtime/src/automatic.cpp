#include "automatic.hpp"

#include "device/device.hpp"

namespace codegraph::detail {

Device* automatic_gpu() {
  static Device* const gpu = []() -> Device* {
    for (const std::string_view name : {"cuda", "opencl"}) {
      try {
        // Devices are kept for good.
        if (Device* device = open_device(name).get(); device->is_gpu()) return device;
      } catch (const Error&) {
        continue;
      }
    }
    return nullptr;
  }();
  return gpu;
}

}  // namespace codegraph::detail
