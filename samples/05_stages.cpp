// A trace that is one connected graph runs as a series of parallel stages.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "workloads/coupled.hpp"
#include "workloads/dense.hpp"

namespace cg = codegraph;

int main() {
  constexpr int n = 128;
  std::vector<double> grid(std::size_t{n} * n);
  std::fill_n(grid.begin(), n, 100);  // A hot top edge.
  std::vector<double> expected = grid;
  workloads::heat(expected.data(), n, 20);

  // Each sweep needs the one before, so each is a stage. They share their code.
  const cg::Function heat =
      cg::jit([](auto u) { workloads::heat(u.data(), n, 20); }, cg::inout("grid", grid));
  heat(grid);
  std::cout << heat.report() << '\n';

  // A sum keeps its serial order in exact arithmetic, and the report says what that costs.
  std::vector<double> scaled(grid.size());
  const cg::Graph normalize =
      cg::trace([](auto x, auto y) { workloads::normalize(x.data(), y.data(), n * n); },
                cg::in("x", grid), cg::out("y", scaled));
  for (const cg::Math math : {cg::Math::exact, cg::Math::fast}) {
    const cg::Function f = cg::compile(normalize, {.math = math});
    f(grid, scaled);
    std::cout << f.report() << '\n';
  }
  std::vector<double> serial(grid.size());
  workloads::normalize(expected.data(), serial.data(), n * n);
  return grid == expected && std::abs(scaled[1] / serial[1] - 1) < 1e-12 ? 0 : 1;
}
