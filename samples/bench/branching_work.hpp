// The workloads with branches, with their data and their serial answers.
#pragma once

#include <array>
#include <string>

#include "baselines/branching.hpp"
#include "results.hpp"
#include "work.hpp"

namespace bench {

inline constexpr std::array all_branching{Branching::quadratic_roots, Branching::eccentric_anomaly,
                                          Branching::escape_time, Branching::interpolate};

inline std::string name_of(Branching work) {
  return std::array{"quadratic_roots", "eccentric_anomaly", "escape_time",
                    "interpolate"}[static_cast<std::size_t>(work)];
}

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
  std::size_t inputs;
  std::size_t outputs;
  std::vector<double> table;
  std::vector<double> in;
};

}  // namespace bench
