// The workloads that are traced small and run large.
#pragma once

#include <functional>
#include <span>

#include "results.hpp"
#include "work.hpp"

namespace bench {

inline constexpr double gemm_alpha = 1.5;
inline constexpr double gemm_beta = 0.5;

/// A body of two inputs, a result that may be updated in place, and gemm's two params.
template <class T>
struct LargeWork {
  std::string title;
  cg::Sizes sizes;
  std::function<cg::Family()> generalize;
  std::vector<T> a;
  std::vector<T> b;
  std::vector<T> start;  ///< Of the result.

  /// One element of the result, worked out by itself in float64.
  std::function<double(const LargeWork&, std::size_t)> expected;

  /// Throws unless a result is right within rounding, at its ends and at some dozens of places.
  void check(const std::string& who, std::span<const T> result) const;
};

template <class T>
LargeWork<T> matmul_work(int n);
template <class T>
LargeWork<T> gemm_work(int rows, int columns, int depth);
template <class T>
LargeWork<T> distance_work(int n, int dims);
template <class T>
LargeWork<T> gravity_work(int n);
template <class T>
LargeWork<T> heat_work(int n, int sweeps);
template <class T>
LargeWork<T> normal_product_work(int n);

}  // namespace bench
