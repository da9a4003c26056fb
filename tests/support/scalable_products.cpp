#include "support/scalable.hpp"
#include "workloads/coupled.hpp"
#include "workloads/dense.hpp"

namespace test {
namespace {

using Extents = Scalable::Extents;

template <class T>
void chained_products(const T* x, T* y, int n, int m, int depth, int width) {
  const T* b = x + n * depth;
  const T* c = b + depth * m;
  std::vector<T> first(n * m);
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      first[i * m + j] = 0;
      for (int k = 0; k < depth; ++k) first[i * m + j] += T(1.5F) * x[i * depth + k] * b[k * m + j];
    }
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < width; ++j) {
      y[i * width + j] *= T(1.2F);
      for (int k = 0; k < m; ++k) y[i * width + j] += first[i * m + k] * c[k * width + j];
    }
}

template <class T>
void covariance(const T* x, T* y, int rows, int n) {
  std::vector<T> centred(x, x + rows * n);
  for (int j = 0; j < n; ++j) {
    T mean = 0;
    for (int i = 0; i < rows; ++i) mean += x[i * n + j];
    mean /= T(rows);
    for (int i = 0; i < rows; ++i) centred[i * n + j] -= mean;
  }
  for (int i = 0; i < n; ++i)
    for (int j = i; j < n; ++j) {
      T sum = 0;
      for (int k = 0; k < rows; ++k) sum += centred[k * n + i] * centred[k * n + j];
      y[j * n + i] = y[i * n + j] = sum / T(rows - 1);
    }
}

template <class T>
void lower_gram(const T* x, T* y, int n, int m) {
  for (int i = 0; i < n; ++i)
    for (int k = 0; k < m; ++k)
      for (int j = 0; j <= i; ++j) y[i * n + j] += x[i * m + k] * x[j * m + k];
}

/// The shortest way by one step, with a weight for each step and a toll for each end.
template <class T>
void min_plus(const T* x, T* y, int n) {
  using std::fmin;
  const T* weights = x + n * n;
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      T best = y[i * n + j];
      for (int k = 0; k < n; ++k)
        best = fmin(best, ((x[i * n + k] + x[k * n + j]) * weights[k] - weights[i]) * weights[j]);
      y[i * n + j] = best;
    }
}

template <class T>
void stacked_products(const T* x, T* y, int n, int layers) {
  for (int layer = 0; layer < layers; ++layer)
    workloads::matmul(x + layer * n * n, x + layers * n * n, y + layer * n * n, n);
}

template <class T>
void two_sums(const T* x, T* y, int n, int m) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      T first = 0;
      T second = 0;
      for (int k = 0; k < n; ++k) first += x[i * n + k] * x[k * n + j];
      for (int k = 0; k < m; ++k) second += x[n * n + k * n + i] - x[n * n + j * m + k];
      y[i * n + j] = first / (second * second + T(1)) + T(i) - T(j);
    }
}

template <class T>
void upper_times_full(const T* x, T* y, int n, int m) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j)
      for (int k = i; k < n; ++k) y[i * m + j] += x[i * n + k] * x[n * n + k * m + j];
}

}  // namespace

const std::vector<Scalable>& products() {
  static const std::vector<Scalable> all{
      {"matmul",
       {132},
       [](Extents s) { return std::array{2 * s[0] * s[0], s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) { workloads::matmul(x, x + s[0] * s[0], y, s[0]); }},
      {"gemm",
       {131, 77, 53},
       [](Extents s) { return std::array{2 + (s[0] + s[1]) * s[2], s[0] * s[1]}; },
       [](auto* x, auto* y, Extents s) {
         workloads::gemm(x[0], x[1], x + 2, x + 2 + s[0] * s[2], y, s[0], s[1], s[2]);
       }},
      {"pairwise_distance",
       {150, 20},
       [](Extents s) { return std::array{2 * s[0] * s[1], s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) {
         workloads::pairwise_distance(x, x + s[0] * s[1], y, s[0], s[1]);
       }},
      {"gravity",
       {601},
       [](Extents s) { return std::array{4 * s[0], 3 * s[0]}; },
       [](auto* x, auto* y, Extents s) { workloads::gravity(x, y, s[0]); }},
      {"chained_products",
       {70, 45, 9, 66},
       [](Extents s) { return std::array{s[0] * s[2] + s[2] * s[1] + s[1] * s[3], s[0] * s[3]}; },
       [](auto* x, auto* y, Extents s) { chained_products(x, y, s[0], s[1], s[2], s[3]); }},
      {"covariance",
       {37, 141},
       [](Extents s) { return std::array{s[0] * s[1], s[1] * s[1]}; },
       [](auto* x, auto* y, Extents s) { covariance(x, y, s[0], s[1]); }},
      {"lower_gram",
       {139, 21},
       [](Extents s) { return std::array{s[0] * s[1], s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) { lower_gram(x, y, s[0], s[1]); }},
      {"min_plus",
       {67},
       [](Extents s) { return std::array{s[0] * s[0] + s[0], s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) { min_plus(x, y, s[0]); }},
      {"stacked_products",
       {49, 5},
       [](Extents s) { return std::array{(s[1] + 1) * s[0] * s[0], s[1] * s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) { stacked_products(x, y, s[0], s[1]); }},
      {"upper_times_full",
       {73, 41},
       [](Extents s) { return std::array{s[0] * (s[0] + s[1]), s[0] * s[1]}; },
       [](auto* x, auto* y, Extents s) { upper_times_full(x, y, s[0], s[1]); }},
      {"upper_times_wide",
       {41, 73},
       [](Extents s) { return std::array{s[0] * (s[0] + s[1]), s[0] * s[1]}; },
       [](auto* x, auto* y, Extents s) { upper_times_full(x, y, s[0], s[1]); }},
      {"two_sums",
       {71, 33},
       [](Extents s) { return std::array{s[0] * (s[0] + s[1]), s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) { two_sums(x, y, s[0], s[1]); }}};
  return all;
}

}  // namespace test
