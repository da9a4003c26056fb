// What the connected workloads are measured against. Where there are several of one, the fastest
// counts. Each takes the arrays `a`, `b` and `c` of its `Problem`.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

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

using Rival = std::function<void(const float* a, const float* b, float* c)>;
using Rivals = std::vector<Rival>;

// On the CPU. `threads` is the most that they may use.

Rivals heat_by_hand(int n, int sweeps, int threads);
Rivals sparse_by_eigen(const SparseRows& rows, int threads);
Rivals springs_in_serial(const Springs& springs);
Rivals fft_in_serial(int n);
Rivals gravity_by_hand(int n, int threads);
void copy_with_threads(const float* from, float* to, std::size_t size, int threads);

/// For the baselines and for codegraph alike.
void limit_threads(int threads);

// On the GPU, on the default stream. Their arrays are on the device.

Rivals cuda_heat(int n, int sweeps);
Rivals cuda_sparse(const SparseRows& rows);
Rivals cuda_springs(const Springs& springs);
Rivals cuda_gravity(int n, bool keeps_order);

/// Its complex numbers are interleaved, and it works out of place.
Rival cuda_fft(int n);

void cuda_copy(const float* from, float* to, std::size_t size);

/// Queues so many empty kernels, as a graph if they are more than two.
std::function<void()> cuda_empty_launches(int count);

}  // namespace bench
