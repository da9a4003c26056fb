#include <algorithm>
#include <array>

#include "baselines/branching.hpp"
#include "workloads/branching.hpp"

namespace bench {
namespace {

// Flattened, or the linker might choose a copy of the templates that was compiled with other flags.
template <Branching work>
[[gnu::flatten]] void solve_serially(const double* __restrict table, const double* __restrict in,
                                     double* __restrict out, std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) {
    if constexpr (work == Branching::quadratic_roots) {
      workloads::quadratic_roots(in + 3 * at, out + 2 * at);
    } else if constexpr (work == Branching::eccentric_anomaly) {
      out[at] = workloads::eccentric_anomaly(in[2 * at], in[2 * at + 1]);
    } else if constexpr (work == Branching::escape_time) {
      out[at] = workloads::escape_time(in[2 * at], in[2 * at + 1], escape_limit);
    } else {
      out[at] = workloads::interpolate(table, table_size, in[at]);
    }
  }
}

}  // namespace

Solver serial_solver(Branching work) {
  constexpr std::array<Solver, 4> solvers{
      solve_serially<Branching::quadratic_roots>, solve_serially<Branching::eccentric_anomaly>,
      solve_serially<Branching::escape_time>, solve_serially<Branching::interpolate>};
  return solvers[static_cast<std::size_t>(work)];
}

[[gnu::flatten]] void sort_serially(const double* in, double* out, std::size_t count) {
  for (std::size_t at = 0; at < count * sorted_values; at += sorted_values) {
    std::sort(out + at, std::copy_n(in + at, sorted_values, out + at));
  }
}

}  // namespace bench
