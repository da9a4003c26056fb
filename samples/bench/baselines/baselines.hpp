// What codegraph is measured against on a CPU.
#pragma once

#include <cstddef>

#include "baselines/rivals.hpp"

namespace bench {

inline constexpr float rate = 0.02F;
inline constexpr float volatility = 0.3F;
inline constexpr double lorenz_dt = 1e-3;
inline constexpr int lorenz_steps = 1000;

/// One way to do each workload, for `count` instances. The 4 x 4 matrices are always one after
/// another.
struct Baselines {
  void (*black_scholes)(const float* options, float* prices, std::size_t count);
  void (*lorenz)(double* states, std::size_t count);
  void (*matmul)(const float* a, const float* b, float* c, std::size_t count);
};

/// A call of the serial function for each instance. Instances are one after another.
extern const Baselines plain_loops;

/// The serial function inlined in a loop on each thread, and left to the compiler under
/// -ffast-math. Planar.
extern const Baselines fast_math_loops;

/// Several tunings, of which the fastest counts; none without AVX2. Planar. `count` must fill them.
std::vector<Baselines> hand_written_simd();

}  // namespace bench
