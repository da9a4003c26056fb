// Trace at small sizes, and run at any.
#include <iostream>
#include <random>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "workloads/coupled.hpp"

namespace cg = codegraph;

namespace {

auto heat_body(int n, int sweeps) {
  return [n, sweeps](auto grid) { workloads::heat(grid.data(), n, sweeps); };
}

std::vector<float> random_grid(int n) {
  std::mt19937 engine;
  std::vector<float> grid(static_cast<std::size_t>(n) * n);
  for (float& point : grid) point = std::uniform_real_distribution<float>(0, 100)(engine);
  return grid;
}

}  // namespace

int main() {
  const cg::Family family = cg::generalize(
      [](int n, int sweeps) {
        return cg::trace(heat_body(n, sweeps), cg::inout("grid", random_grid(n)));
      },
      {.sizes = {{.name = "n"}, {.name = "sweeps"}}});
  std::cout << "fitted on " << family.fitted_on().size() << " traces, and confirmed on "
            << family.confirmed_on().size() << " more\n";

  // With the sizes baked in. That they fit is an inference, so `check` runs the serial body too.
  const cg::Function large = cg::compile(family.at(1000, 20));
  const cg::Comparison comparison =
      cg::check(large, heat_body(1000, 20), cg::inout("grid", random_grid(1000)));
  std::cout << comparison << '\n' << large.report();

  // With the sizes as arguments, one compilation serves them all.
  const cg::FamilyFunction any = cg::compile(family);
  bool all_agree = static_cast<bool>(comparison);
  for (const int n : {10, 77, 300}) {
    std::vector<float> grid = random_grid(n);
    std::vector<float> expected = grid;
    any.at(n, 2 * n)(grid);
    workloads::heat(expected.data(), n, 2 * n);
    all_agree = all_agree && grid == expected;
  }

  try {
    family.at(3, 20);
  } catch (const cg::Error& error) {
    std::cout << error.what() << '\n';
  }
  return all_agree ? 0 : 1;
}
