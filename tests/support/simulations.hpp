// Serial programs whose traces are connected or ragged, of the kinds that people write.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace test {

/// A body of an input `x` and an inout `y`, whose elements may be anything from 1 to 2.
struct Simulation {
  std::string name;
  int inputs;
  int outputs;
  std::function<void(std::span<const double>, std::span<double>)> plain;
  std::function<void(std::span<const codegraph::Real<double>>, std::span<codegraph::Real<double>>)>
      traced;

  template <class Body>
  Simulation(std::string with_name, int with_inputs, int with_outputs, const Body& body)
      : name(std::move(with_name)),
        inputs(with_inputs),
        outputs(with_outputs),
        plain([body](auto x, auto y) { body(x.data(), y.data()); }),
        traced([body](auto x, auto y) { body(x.data(), y.data()); }) {}

  codegraph::Graph trace() const;
};

// Each grows with `n`, which is at least 8.

std::vector<Simulation> grid_simulations(int n, int steps);
std::vector<Simulation> algebra_simulations(int n, int steps);
std::vector<Simulation> mesh_simulations(int n, int steps);
std::vector<Simulation> all_simulations(int n, int steps);

Simulation simulation_named(const std::string& name, int n, int steps);

}  // namespace test
