#include <omp.h>

#include <algorithm>
#include <numeric>

#include "baselines/skeletons.hpp"

namespace bench {
namespace {

float sum_of(const float* a, std::size_t size) {
  float total = 0;
#pragma omp simd reduction(+ : total)
  for (std::size_t i = 0; i < size; ++i) total += a[i];
  return total;
}

void scan_in_vectors(const float* __restrict a, float* __restrict c, std::size_t size,
                     float total) {
#pragma omp simd reduction(inscan, + : total)
  for (std::size_t i = 0; i < size; ++i) {
    total += a[i];
#pragma omp scan inclusive(total)
    c[i] = total;
  }
}

void scan_in_turn(const float* __restrict a, float* __restrict c, std::size_t size, float total) {
  for (std::size_t i = 0; i < size; ++i) c[i] = total += a[i];
}

/// Each thread totals its share, and then scans it.
Rival scan_in_two_passes(std::size_t size, void (*scan)(const float*, float*, std::size_t, float)) {
  return [=](const float* a, const float* /*b*/, float* c) {
    std::vector<float> totals(static_cast<std::size_t>(omp_get_max_threads()));
#pragma omp parallel
    {
      const auto rank = static_cast<std::size_t>(omp_get_thread_num());
      const auto threads = static_cast<std::size_t>(omp_get_num_threads());
      const std::size_t first = size * rank / threads;
      const std::size_t count = size * (rank + 1) / threads - first;
      totals[rank] = sum_of(a + first, count);
#pragma omp barrier
      scan(a + first, c + first, count, std::reduce(totals.data(), totals.data() + rank));
    }
  };
}

template <class Column>
float filter_at(const std::array<const float*, 5>& rows, Column column) {
  float sum = 0;
#pragma GCC unroll 5
  for (int y = -2; y <= 2; ++y) {
#pragma GCC unroll 5
    for (int x = -2; x <= 2; ++x) sum += filter_weight(y, x) * rows[y + 2][column(x)];
  }
  return sum;
}

}  // namespace

SkeletonRivals openmp_loops(std::size_t size) {
  const auto axpy = [=](const float* a, const float* b, float* c) {
#pragma omp parallel for simd schedule(static)
    for (std::size_t i = 0; i < size; ++i) c[i] = axpy_factor * a[i] + b[i];
  };
  const auto sum = [=](const float* a, const float* /*b*/, float* c) {
    float total = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : total)
    for (std::size_t i = 0; i < size; ++i) total += a[i];
    *c = total;
  };
  const auto dot = [=](const float* a, const float* b, float* c) {
    float total = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : total)
    for (std::size_t i = 0; i < size; ++i) total += a[i] * b[i];
    *c = total;
  };
  return {{axpy},
          {sum},
          {dot},
          {scan_in_two_passes(size, scan_in_vectors), scan_in_two_passes(size, scan_in_turn)}};
}

Rivals openmp_filter(int side) {
  return {[side](const float* a, const float* /*b*/, float* c) {
#pragma omp parallel for schedule(static)
    for (int row = 0; row < side; ++row) {
      std::array<const float*, 5> rows{};
      for (int y = -2; y <= 2; ++y)
        rows[y + 2] = a + std::ptrdiff_t{std::clamp(row + y, 0, side - 1)} * side;
      float* const out = c + std::ptrdiff_t{row} * side;
#pragma omp simd
      for (int at = 2; at < side - 2; ++at)
        out[at] = filter_at(rows, [at](int x) { return at + x; });
      for (const int at : {0, 1, side - 2, side - 1})
        out[at] = filter_at(rows, [=](int x) { return std::clamp(at + x, 0, side - 1); });
    }
  }};
}

}  // namespace bench
