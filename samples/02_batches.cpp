// Trace one small problem, and solve a great many.
#include <array>
#include <iostream>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "workloads/instances.hpp"

namespace cg = codegraph;

int main() {
  const auto body = [](auto state, auto dt) { workloads::lorenz(state.data(), dt, 500); };

  // A param is shared by all instances, and may change between calls without a recompile.
  std::array<double, 3> one{1, 1, 1};
  const cg::Function f = cg::jit(body, cg::inout("state", one), cg::param("dt", 1e-3));

  // Instances one after another: x y z, x y z, ...
  constexpr std::size_t count = 10'000;
  std::vector<double> states(3 * count, 1);
  f.batch(count, states, 2e-3);

  // Or planar: every x, then every y, then every z.
  std::vector<double> planes(3 * count, 1);
  f.batch(count, cg::planar(planes), 2e-3);
  std::cout << f.report();

  // By default the results have the serial code's own bits.
  workloads::lorenz(one.data(), 2e-3, 500);
  return states.back() == one[2] && planes.back() == one[2] ? 0 : 1;
}
