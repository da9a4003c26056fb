// A trajectory that asks the host for a kick half-way.
#pragma once

#include "workloads/instances.hpp"

namespace bench {

/// So short that rounding does not grow.
inline constexpr double asking_dt = 1e-4;

template <class T, class Ask>
void asking_lorenz(T* state, int steps, const Ask& ask) {
  workloads::lorenz(state, T(asking_dt), steps);
  state[1] = ask(state[0]);
  workloads::lorenz(state, T(asking_dt), steps);
}

}  // namespace bench
