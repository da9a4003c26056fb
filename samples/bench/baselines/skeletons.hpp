// What the skeletons are measured against. Each takes up to two inputs and an output, of which a
// total is the first element, on the host.
#pragma once

#include "baselines/coupled.hpp"
#include "ode/cash_karp.hpp"

namespace bench {

/// `c = axpy_factor * a + b`.
inline constexpr float axpy_factor = 1.5F;

/// Of the 5 x 5 filter, whose edges are clamped. It is not separable.
ODE_ANYWHERE constexpr float filter_weight(int y, int x) {
  return 0.01F * static_cast<float>(3 + (y + 2) + 2 * (x + 2) + (y * x) % 3);
}

/// Where there are several of one, the fastest counts.
struct SkeletonRivals {
  Rivals axpy;
  Rivals sum;
  Rivals dot;
  Rivals scan;
};

SkeletonRivals openmp_loops(std::size_t size);
Rivals openmp_filter(int side);

// On the GPU, on the default stream.

SkeletonRivals cub_algorithms(std::size_t size);

/// Several tunings of a kernel that stages a tile and its halo in shared memory. The side is a
/// multiple of 256.
Rivals cuda_tiled_filter(int side);

/// The sample's solver in CUDA. It takes the state, on the device, and an end time.
std::function<ode::Steps(double*, double)> cuda_ode_solver(int size);

}  // namespace bench
