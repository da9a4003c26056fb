// The three batched workloads, with their data and their serial answers.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "baselines/baselines.hpp"

namespace cg = codegraph;

namespace bench {

template <class T>
std::vector<T> random_values(std::size_t size);

int count_cores();

/// "2^20", or "49,152".
std::string spell_count(std::size_t count);

cg::Graph trace_black_scholes();
cg::Graph trace_lorenz();
cg::Graph trace_matmul(int n);

// Each throws unless the results are the serial code's, within rounding. `who` made them. A large
// batch is checked at some thousands of instances spread over all of it, and at its last.

void check_black_scholes(const std::string& who, std::span<const float> options,
                         std::span<const float> prices, bool is_planar);
void check_lorenz(const std::string& who, std::span<const double> before,
                  std::span<const double> after, bool is_planar);
void check_matmul(const std::string& who, std::span<const float> a, std::span<const float> b,
                  std::span<const float> c, int n);

}  // namespace bench
