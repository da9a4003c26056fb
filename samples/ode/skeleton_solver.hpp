// An adaptive Runge-Kutta solver that is made of skeletons, as in the SkePU paper.
#pragma once

#include <array>

#include <codegraph/codegraph.hpp>

#include "ode/cash_karp.hpp"

namespace ode {

namespace cg = codegraph;

inline constexpr auto slope_at = [](auto state, auto index) {
  const cg::Int i(index);
  const cg::Int size(state.size());
  const auto u = state[i & ~1];
  const auto v = state[i | 1];
  const auto neighbours =
      state[cg::select(i < 2, i + size, i) - 2] + state[cg::select(i + 2 < size, i, i - size) + 2];
  return cg::select((i & 1) == 0, slope_of_first(u, v, neighbours),
                    slope_of_second(u, v, neighbours));
};

/// It is traced once for each number of slopes.
inline constexpr auto stage_from = [](auto x, auto dt, auto... slopes) {
  const auto& weights = stage_weights[sizeof...(slopes) - 1];
  std::size_t at = 0;
  cg::Real<double> sum = -0.0;
  ((sum += weights[at++] * slopes), ...);
  return x + dt * sum;
};

/// The next state, and its error over what is tolerated. The second slope has no weight in either.
inline constexpr auto finish_step = [](auto x, auto dt, auto k0, auto k2, auto k3, auto k4,
                                       auto k5) {
  const auto& a = fifth_order;
  const auto& b = fourth_order;
  const auto error = dt * ((a[0] - b[0]) * k0 + (a[2] - b[2]) * k2 + (a[3] - b[3]) * k3 -
                           b[4] * k4 + (a[5] - b[5]) * k5);
  return std::pair(x + dt * (a[0] * k0 + a[2] * k2 + a[3] * k3 + a[5] * k5),
                   abs(error) / (tolerance + tolerance * (abs(x) + dt * abs(k0))));
};

inline constexpr auto larger = [](auto a, auto b) { return fmax(a, b); };
inline constexpr auto pace = [](auto x, auto slope) { return abs(slope) / (1 + abs(x)); };

/// Returns a callable that takes the state and an end time. It keeps its arrays from call to call.
inline auto make_solver(std::size_t size, const cg::Options& options) {
  using State = cg::Vector<double>;
  return [slopes = cg::MapArray(slope_at, options), stage = cg::Map(stage_from, options),
          finish = cg::Map(finish_step, options), largest = cg::Reduce(larger, options),
          fastest = cg::MapReduce(pace, larger, options), k = std::vector<State>(6, State(size)),
          next = State(size), errors = State(size)](State& x, double end) mutable {
    const auto attempt = [&](double dt) {
      slopes(k[0], x, cg::element_index);
      stage(next, x, dt, k[0]);
      slopes(k[1], next, cg::element_index);
      stage(next, x, dt, k[0], k[1]);
      slopes(k[2], next, cg::element_index);
      stage(next, x, dt, k[0], k[1], k[2]);
      slopes(k[3], next, cg::element_index);
      stage(next, x, dt, k[0], k[1], k[2], k[3]);
      slopes(k[4], next, cg::element_index);
      stage(next, x, dt, k[0], k[1], k[2], k[3], k[4]);
      slopes(k[5], next, cg::element_index);
      finish(next, errors, x, dt, k[0], k[2], k[3], k[4], k[5]);
      return largest(errors);
    };
    slopes(k[0], x, cg::element_index);
    return control_steps(end, 0.1 / fastest(x, k[0]), attempt, [&] { swap(x, next); });
  };
}

}  // namespace ode
