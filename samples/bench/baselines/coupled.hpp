// What the simulations are measured against.
#pragma once

#include <cstddef>
#include <utility>

#include "baselines/rivals.hpp"

namespace bench {

struct SparseRows {
  std::vector<int> starts;
  std::vector<int> columns;

  int count() const { return static_cast<int>(starts.size()) - 1; }
};

struct Springs {
  int points;
  std::vector<std::pair<int, int>> ends;
};

// On the CPU. `threads` is the most that they may use, or else `limit_threads` says.

Rivals heat_by_hand(int n, int sweeps, int threads);
Rivals sparse_by_hand(const SparseRows& rows);
Rivals sparse_by_eigen(const SparseRows& rows, int threads);
Rivals springs_by_hand(const Springs& springs);
Rivals gravity_by_hand(int n, int threads);
Rivals fft_by_hand(int n);

/// A library's transform is of these complex numbers, which are interleaved, as its result is.
Rivals fft_by_fftw(const std::vector<float>& numbers, int threads);

void copy_with_threads(const float* from, float* to, std::size_t size, int threads);

/// For the baselines and for codegraph alike.
void limit_threads(int threads);

/// So many, half as many, and so on: fewer threads may be faster on small work.
std::vector<int> counts_up_to(int threads);

// On the GPU.

Rivals cuda_heat(int n, int sweeps);
Rivals cuda_sparse(const SparseRows& rows);
Rivals cuda_sparse_by_hand(const SparseRows& rows);
Rivals cuda_springs(const Springs& springs);
Rivals cuda_gravity_by_warps(int n);

/// A kernel that passes the bodies through shared memory. With `approximates` it uses the
/// hardware's reciprocal square root, and so is not the serial formula.
Rivals cuda_tiled_gravity(int n, bool approximates);

Rival cuda_fft(const std::vector<float>& numbers);

void cuda_copy(const float* from, float* to, std::size_t size);

}  // namespace bench
