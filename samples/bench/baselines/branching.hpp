// What learned branches are measured against. Instances are one after another.
#pragma once

#include <cstddef>
#include <vector>

namespace bench {

inline constexpr int escape_limit = 256;
inline constexpr int table_size = 1024;
inline constexpr int sorted_values = 25;

/// Only `interpolate` uses the table.
using Solver = void (*)(const double* table, const double* in, double* out, std::size_t count);

enum class Branching : unsigned char {
  quadratic_roots,
  eccentric_anomaly,
  escape_time,
  interpolate
};

/// The serial function in a loop, at -O3 -march=native.
Solver serial_solver(Branching work);

/// On as many threads as `limit_threads` allows. The fastest counts. `count` is a multiple of 1024.
std::vector<Solver> simd_solvers(Branching work);

/// Each queues a kernel on the default stream; the fastest counts. `count` is a multiple of 1024.
std::vector<Solver> cuda_solvers(Branching work);

/// Sorts each instance with `std::sort`.
void sort_serially(const double* in, double* out, std::size_t count);

}  // namespace bench
