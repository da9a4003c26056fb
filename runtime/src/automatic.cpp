#include "automatic.hpp"

#include <fmt/format.h>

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

std::optional<std::string> explain_if_too_long(const ProgramData& program, const Backend& backend) {
  const std::size_t length = length_of(program);
  if (length <= backend.most_statements()) return std::nullopt;
  return fmt::format(
      "interpreted, not run on {}: the trace has too little repetition, and its code would be {} "
      "statements long, past the {} that compile in a reasonable time",
      backend.name, length, backend.most_statements());
}

}  // namespace codegraph::detail
