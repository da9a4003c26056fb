#include <algorithm>

#include "support/scalable.hpp"
#include "workloads/dense.hpp"

namespace test {
namespace {

using Extents = Scalable::Extents;

template <class T>
void lower_product(const T* x, T* y, int n) {
  for (int i = 0; i < n; ++i) {
    T sum = 0;
    for (int j = 0; j <= i; ++j) sum += x[i * n + j] * x[n * n + j];
    y[i] = sum;
  }
}

/// Each row is a system, whose diagonal is `x` and whose other two bands are all ones.
template <class T>
void tridiagonal(const T* x, T* y, int systems, int n) {
  std::vector<T> upper(n);
  for (; systems > 0; --systems, x += n, y += n) {
    upper[0] = 1 / (2 + x[0]);
    y[0] *= upper[0];
    for (int i = 1; i < n; ++i) {
      upper[i] = 1 / (2 + x[i] - upper[i - 1]);
      y[i] = (y[i] - y[i - 1]) * upper[i];
    }
    for (int i = n - 2; i >= 0; --i) y[i] -= upper[i] * y[i + 1];
  }
}

template <class T>
void substitution(const T* x, T* y, int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) y[i] -= x[i * n + j] * y[j];
    y[i] /= x[i * n + i] * T(n);
  }
}

template <class T>
void elimination(T* y, int n) {
  for (int i = 0; i < n; ++i) y[i * n + i] += T(2 * n);
  for (int k = 0; k < n; ++k)
    for (int i = k + 1; i < n; ++i) {
      y[i * n + k] /= y[k * n + k];
      for (int j = k + 1; j < n; ++j) y[i * n + j] -= y[i * n + k] * y[k * n + j];
    }
}

template <class T>
void all_but_self(const T* x, T* y, int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      if (j == i) continue;
      const T apart = x[j] - x[i];
      y[i] += apart / (apart * apart + T(0.01F));
    }
}

template <class T>
void pair_energy(const T* x, T* y, int n) {
  for (int i = 0; i < n; ++i)
    for (int j = i + 1; j < n; ++j) y[0] += x[i] * x[j];
}

template <class T>
void standardize_rows(const T* x, T* y, int rows, int n) {
  using std::sqrt;
  for (int i = 0; i < rows; ++i) {
    T mean = 0;
    for (int j = 0; j < n; ++j) mean += x[i * n + j];
    mean *= T(1.0 / n);
    T spread = 0;
    for (int j = 0; j < n; ++j) {
      y[i * n + j] = x[i * n + j] - mean;
      spread += y[i * n + j] * y[i * n + j];
    }
    const T scale = sqrt(spread / T(n - 1));
    for (int j = 0; j < n; ++j) y[i * n + j] /= scale;
  }
}

template <class T>
void weighted_by_index(const T* x, T* y, int n) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) y[j * n + i] = x[i] * T(2 * i - j) + x[j] * T(1.0 / (i + j + 1));
}

template <class T>
void correlate(const T* x, T* y, int n, int taps) {
  for (int i = 0; i + taps <= n; ++i)
    for (int k = 0; k < taps; ++k) y[i] += x[i + k] * x[n + k];
}

template <class T>
void oscillators(T* y, int n, int steps) {
  for (int step = 0; step < steps; ++step)
    for (int i = 0; i < n; ++i) {
      y[n + i] -= T(0.1F) * y[i];
      y[i] += T(0.1F) * y[n + i];
    }
}

template <class T>
void power_method(const T* x, T* y, int n, int steps) {
  std::vector<T> product(n);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < n; ++i) {
      product[i] = 0;
      for (int j = 0; j < n; ++j) product[i] += x[i * n + j] * y[j];
    }
    workloads::normalize(product.data(), y, n);
  }
}

}  // namespace

const std::vector<Scalable>& other_scalables() {
  const auto square_and_row = [](Extents s) { return std::array{s[0] * s[0] + s[0], s[0]}; };
  const auto rows = [](Extents s) { return std::array{s[0], s[0]}; };
  static const std::vector<Scalable> all{
      {"normal_product",
       {301},
       square_and_row,
       [](auto* x, auto* y, Extents s) { workloads::normal_product(x, x + s[0] * s[0], y, s[0]); }},
      {"normalize",
       {100'003},
       rows,
       [](auto* x, auto* y, Extents s) { workloads::normalize(x, y, s[0]); }},
      {"lower_product",
       {203},
       square_and_row,
       [](auto* x, auto* y, Extents s) { lower_product(x, y, s[0]); }},
      {"substitution",
       {90},
       square_and_row,
       [](auto* x, auto* y, Extents s) { substitution(x, y, s[0]); }},
      {"elimination",
       {75},
       [](Extents s) { return std::array{0, s[0] * s[0]}; },
       [](auto*, auto* y, Extents s) { elimination(y, s[0]); }},
      {"all_but_self", {333}, rows, [](auto* x, auto* y, Extents s) { all_but_self(x, y, s[0]); }},
      {"pair_energy",
       {210},
       [](Extents s) { return std::array{s[0], 1}; },
       [](auto* x, auto* y, Extents s) { pair_energy(x, y, s[0]); }},
      {"standardize_rows",
       {19, 257},
       [](Extents s) { return std::array{s[0] * s[1], s[0] * s[1]}; },
       [](auto* x, auto* y, Extents s) { standardize_rows(x, y, s[0], s[1]); }},
      {"weighted_by_index",
       {111},
       [](Extents s) { return std::array{s[0], s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) { weighted_by_index(x, y, s[0]); }},
      {"correlate",
       {3000, 65},
       [](Extents s) { return std::array{s[0] + s[1], s[0]}; },
       [](auto* x, auto* y, Extents s) { correlate(x, y, s[0], s[1]); }},
      {"oscillators",
       {500, 77},
       [](Extents s) { return std::array{0, 2 * s[0]}; },
       [](auto*, auto* y, Extents s) { oscillators(y, s[0], s[1]); }},
      {"power_method",
       {97, 11},
       square_and_row,
       [](auto* x, auto* y, Extents s) { power_method(x, y, s[0], s[1]); }},
      {"running_sum",
       {50'001},
       rows,
       [](auto*, auto* y, Extents s) {
         for (int i = 1; i < s[0]; ++i) y[i] += y[i - 1];
       }},
      {"tridiagonal",
       {37, 301},
       [](Extents s) { return std::array{s[0] * s[1], s[0] * s[1]}; },
       [](auto* x, auto* y, Extents s) { tridiagonal(x, y, s[0], s[1]); }},
      // It reads a row and a column that it is part of the way through updating.
      {"shortest_paths",
       {53},
       [](Extents s) { return std::array{0, s[0] * s[0]}; },
       [](auto*, auto* y, Extents s) {
         using std::min;
         const int n = s[0];
         for (int k = 0; k < n; ++k) {
           for (int at = 0; at < n * n; ++at)
             y[at] = min(y[at], y[at / n * n + k] + y[k * n + at % n] * 0.125F);
         }
       }},
      {"transpose",
       {203, 117},
       [](Extents s) { return std::array{s[0] * s[1], s[0] * s[1]}; },
       [](auto* x, auto* y, Extents s) {
         for (int at = 0; at < s[0] * s[1]; ++at) y[at] -= x[at % s[1] * s[0] + at / s[1]];
       }},
      // One triangle stands for both, so a thread's loop is in two parts.
      {"symmetric_product",
       {131},
       [](Extents s) { return std::array{s[0] * s[0] + s[0], s[0]}; },
       [](auto* x, auto* y, Extents s) {
         const int n = s[0];
         for (int i = 0; i < n; ++i) {
           for (int k = 0; k < n; ++k)
             y[i] += x[std::max(i, k) * n + std::min(i, k)] * x[n * n + k];
         }
       }},
      // The first loop's values have one use each, but the second cannot take them in.
      {"map_then_decay",
       {5001},
       rows,
       [](auto* x, auto* y, Extents s) {
         for (int i = 0; i < s[0]; ++i) y[i] = x[i] / (1 + y[i]);
         for (int i = 1; i < s[0]; ++i) y[i] = y[i - 1] * 0.5F + y[i];
       }},
      // It overwrites what it reads only where the shift is the smaller.
      {"shift",
       {7, 5000},
       [](Extents s) { return std::array{0, s[0] + s[1]}; },
       [](auto*, auto* y, Extents s) {
         for (int i = 0; i < s[1]; ++i) y[i] = y[i + s[0]] + y[i + s[0]];
       }}};
  return all;
}

}  // namespace test
