#include "automatic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "device/device.hpp"

namespace codegraph::detail {

const std::shared_ptr<Backend>& automatic_gpu() {
  static const auto* const gpu = new std::shared_ptr<Backend>([]() -> std::shared_ptr<Backend> {
    for (const std::string_view name : {"cuda", "opencl"}) {
      try {
        std::shared_ptr<Backend> backend = open_backend(name);
        if (backend->as_device()->is_gpu()) return backend;
      } catch (const Error&) {
        continue;
      }
    }
    return nullptr;
  }());
  return *gpu;
}

bool repays_a_gpu(double cost, double bytes, double parallelism) {
  constexpr double cost_per_core_second = 1e10;
  constexpr double bytes_per_second = 5e9;
  constexpr double fewest_seconds = 0.05;
  if (cost < fewest_seconds * cost_per_core_second) return false;

  static const double cores = std::max(1U, std::thread::hardware_concurrency());
  const double seconds = cost / (cores * cost_per_core_second);
  return parallelism >= 4096 && seconds > fewest_seconds && seconds > 4 * bytes / bytes_per_second;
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
