// The workloads whose traces are connected or ragged, with their data and their serial answers.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "baselines/coupled.hpp"
#include "results.hpp"

namespace cg = codegraph;

namespace bench {

using Floats = std::vector<float>;

/// A body of two inputs, `a` and `b`, and a result `c`, which is `inout` if it has a start.
struct Problem {
  std::string title;
  Floats a;
  Floats b;
  Floats start;
  Floats expected;  ///< By the serial code, in float64.
  std::function<cg::Graph()> trace;
  double most_kernels;
  double tolerance = 1e-4;  ///< Of the error's norm, over the result's.

  /// What to put in `c` before a run that is to be checked.
  Floats fresh_result() const;

  /// Throws unless the result is the serial code's, within rounding. `who` made it.
  void check(const std::string& who, std::span<const float> result) const;
};

Problem heat_problem(int n, int sweeps);
Problem sparse_problem(const SparseRows& rows);
Problem spring_problem(const Springs& springs, const std::string& kind);
Problem normal_product_problem(int n);
Problem normalize_problem(int n);
Problem fft_problem(int n);
Problem gravity_problem(int n);

/// 500,000 rows whose lengths follow a power law, with about 5 million entries in random columns.
SparseRows power_law_rows();

/// A million springs among 250,000 points. Each point starts four, which end at random among the
/// next `reach` points.
Springs random_springs(int reach);

/// The reaches that are measured, and what to call them.
inline constexpr std::array<std::pair<int, const char*>, 2> spring_meshes{
    {{1000, "to nearby points"}, {249'999, "to any point"}}};

}  // namespace bench
