// The workloads with branches and from libraries, with their data and their serial answers.
#pragma once

#include <array>
#include <string>

#include "baselines/branching.hpp"
#include "results.hpp"
#include "work.hpp"

namespace bench {

inline constexpr std::array all_branching{Branching::quadratic_roots, Branching::eccentric_anomaly,
                                          Branching::escape_time, Branching::interpolate};

/// A body that takes a table, an input and an output, and a batch to run it on.
struct BranchingProblem {
  BranchingProblem(Branching of_work, std::size_t instances);

  /// Another batch like it.
  void draw();

  /// From one example, so with all still to learn. With `edited`, `interpolate` uses `gather`.
  cg::Function jit(const cg::Options& options, bool edited = false) const;

  /// Throws unless the results are the serial code's, within rounding. That may move an instance
  /// across a branch, so one in a thousand may differ.
  void check(const std::string& who, std::span<const double> results) const;

  Branching work;
  std::size_t count;
  std::string name;
  std::size_t inputs;
  std::size_t outputs;
  std::vector<double> table;
  std::vector<double> in;
};

/// Has a function learn from one batch and run another, and adds what that took. `load` is to take
/// the problem's batch, and `run` to run it and wait.
void measure_learning(Results& results, BranchingProblem& problem, const cg::Function& f,
                      const Action& load, const Action& run);

cg::Graph trace_inverse();
void check_inverses(const std::string& who, std::span<const float> matrices,
                    std::span<const float> inverses);

/// `lorenz`, by Boost.Odeint's `runge_kutta4`, or by its `runge_kutta4_classic`.
cg::Graph trace_odeint_lorenz(bool classic);

/// Adds the times of `lorenz`, of `runge_kutta4` and of `runge_kutta4_classic`.
void compare_steppers(Results& results, std::span<const double> times);

}  // namespace bench
