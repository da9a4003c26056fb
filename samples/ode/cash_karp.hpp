// What every solver of the sample's system shares: the equations, the method's coefficients, and
// the control of its step.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#ifdef __CUDACC__
#define ODE_ANYWHERE __host__ __device__
#else
#define ODE_ANYWHERE
#endif

namespace ode {

/// A ring of cells, in each of which two substances react as the Brusselator does, and from which
/// they diffuse. The state has the first substance of a cell, then the second, and so on. These are
/// the slopes of each, from both and from its own in the neighbouring cells.
template <class T>
ODE_ANYWHERE T slope_of_first(T u, T v, T neighbours) {
  return 1 + u * u * v - 4 * u + 0.2 * (neighbours - 2 * u);
}
template <class T>
ODE_ANYWHERE T slope_of_second(T u, T v, T neighbours) {
  return 3 * u - u * u * v + 0.2 * (neighbours - 2 * v);
}

inline std::vector<double> initial_state(std::size_t cells) {
  std::vector<double> state(2 * cells, 3);
  for (std::size_t cell = 0; cell < cells; ++cell)
    state[2 * cell] = 1 + 0.5 * std::sin(0.3 * static_cast<double>(cell));
  return state;
}

// NOLINTBEGIN(modernize-avoid-c-arrays): CUDA reads these too.

/// The pair of orders 5 and 4 of Cash and Karp (1990). Row `s` has the weights of the slopes that
/// make stage `s + 1`.
inline constexpr double stage_weights[5][5] = {
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {3.0 / 10, -9.0 / 10, 6.0 / 5},
    {-11.0 / 54, 5.0 / 2, -70.0 / 27, 35.0 / 27},
    {1631.0 / 55296, 175.0 / 512, 575.0 / 13824, 44275.0 / 110592, 253.0 / 4096}};
inline constexpr double fifth_order[6] = {37.0 / 378, 0, 250.0 / 621, 125.0 / 594, 0, 512.0 / 1771};
inline constexpr double fourth_order[6] = {2825.0 / 27648, 0,      18575.0 / 48384, 13525.0 / 55296,
                                           277.0 / 14336,  1.0 / 4};

// NOLINTEND(modernize-avoid-c-arrays)

/// Both absolute and relative.
inline constexpr double tolerance = 1e-8;

struct Steps {
  int taken = 0;
  int refused = 0;
};

/// Goes from time 0 to `end`. `attempt(dt)` returns the largest error of a step, over what is
/// tolerated, and `accept()` makes that step's result the state.
template <class Attempt, class Accept>
Steps control_steps(double end, double dt, Attempt attempt, Accept accept) {
  Steps steps;
  for (double time = 0; time < end;) {
    dt = std::min(dt, end - time);
    const double error = attempt(dt);
    if (error > 1) {
      dt *= std::max(0.9 * std::pow(error, -1.0 / 3), 0.2);
      ++steps.refused;
      continue;
    }
    accept();
    time += dt;
    ++steps.taken;
    if (error < 0.5) dt *= 0.9 * std::pow(std::max(error, std::pow(5.0, -5)), -1.0 / 5);
  }
  return steps;
}

}  // namespace ode
