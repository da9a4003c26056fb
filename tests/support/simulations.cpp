#include "support/simulations.hpp"

#include <algorithm>
#include <stdexcept>

namespace test {

codegraph::Graph Simulation::trace() const {
  return codegraph::trace(traced, codegraph::in("x", std::vector<double>(inputs, 1.5)),
                          codegraph::inout("y", std::vector<double>(outputs, 1.5)));
}

std::vector<Simulation> all_simulations(int n, int steps) {
  std::vector<Simulation> all = grid_simulations(n, steps);
  std::ranges::move(algebra_simulations(n, steps), std::back_inserter(all));
  std::ranges::move(mesh_simulations(n, steps), std::back_inserter(all));
  return all;
}

Simulation simulation_named(const std::string& name, int n, int steps) {
  const std::vector<Simulation> all = all_simulations(n, steps);
  const auto found = std::ranges::find(all, name, &Simulation::name);
  if (found == all.end()) throw std::invalid_argument("no simulation is named " + name);
  return *found;
}

}  // namespace test
