// Copies cost more than most kernels do, so keep data on the device between calls.
#include <iostream>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

int main() {
  std::string device;
  for (const cg::BackendStatus& status : cg::backends()) {
    if (device.empty() && status.available && (status.name == "cuda" || status.name == "opencl"))
      device = status.name;
  }
  if (device.empty()) {
    std::cout << "This machine has neither CUDA nor OpenCL.\n";
    return 77;
  }

  const auto body = [](auto x, auto rate) { x[0] += rate * x[0]; };
  const cg::Function grow = cg::jit({.backend = device}, body,
                                    cg::inout("x", std::vector<float>(1)), cg::param("rate", 1.0F));

  constexpr std::size_t count = 1'000'000;
  const cg::DeviceView<float> x = cg::to_device(device, std::vector<float>(count, 1));
  for (int step = 0; step < 10; ++step) grow.batch(count, x, 1.0F);  // These only queue the work.

  const std::vector<float> result = x.to_host();  // This waits for it.
  std::cout << grow.report() << "x[0] = " << result[0] << '\n';
  return result == std::vector<float>(count, 1024) ? 0 : 1;
}
