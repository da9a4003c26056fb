#include <algorithm>
#include <bit>
#include <cmath>

#include "support/simulations.hpp"
#include "workloads/coupled.hpp"
#include "workloads/dense.hpp"

namespace test {
namespace {

using std::max;
using std::min;
using std::sqrt;

template <class T>
T dot(const T* a, const T* b, int n, int a_stride = 1, int b_stride = 1) {
  T sum = 0;
  for (int k = 0; k < n; ++k) sum += a[k * a_stride] * b[k * b_stride];
  return sum;
}

template <class T>
void two_products(const T* a, T* c, int n) {
  std::vector<T> square(static_cast<std::size_t>(n) * n);
  workloads::matmul(a, a + n * n, square.data(), n);
  workloads::matmul(square.data(), a, c, n);
}

template <class T>
void covariance(const T* data, T* out, int n) {
  std::vector<T> centred(data, data + n * n);
  for (int j = 0; j < n; ++j) {
    T mean = 0;
    for (int i = 0; i < n; ++i) mean += data[i * n + j];
    mean /= n;
    for (int i = 0; i < n; ++i) centred[i * n + j] -= mean;
  }
  for (int i = 0; i < n; ++i) {
    for (int j = i; j < n; ++j)
      out[j * n + i] = out[i * n + j] = dot(&centred[i], &centred[j], n, n, n);
  }
}

template <class T>
void triangular_product(const T* a, T* b, int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      for (int k = i + 1; k < n; ++k) b[i * n + j] += a[k * n + i] * b[k * n + j];
      b[i * n + j] *= 1.5;
    }
  }
}

template <class T>
void substitute(const T* lower, T* x, int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) x[i] -= lower[i * n + j] * x[j];
    x[i] /= lower[i * n + i] + n;
  }
}

template <class T>
void eliminate(T* a, int n) {
  for (int k = 0; k < n; ++k) {
    a[k * n + k] += 2 * n;
    for (int i = k + 1; i < n; ++i) {
      a[i * n + k] /= a[k * n + k];
      for (int j = k + 1; j < n; ++j) a[i * n + j] -= a[i * n + k] * a[k * n + j];
    }
  }
}

template <class T>
void cholesky(T* a, int n) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      T rest = a[i * n + j];
      for (int k = 0; k < j; ++k) rest -= a[i * n + k] * a[j * n + k];
      a[i * n + j] = j < i ? rest / a[j * n + j] : sqrt(rest + 4 * n);
    }
  }
}

template <class T>
void shortest_paths(T* d, int n) {
  std::vector<T> next(static_cast<std::size_t>(n) * n);
  for (int k = 0; k < n; ++k) {
    for (int at = 0; at < n * n; ++at)
      next[at] = min(d[at], T(0.3 * (d[at / n * n + k] + d[k * n + at % n])));
    std::ranges::copy(next, d);
  }
}

/// A softmax, but for the exponential, whose bits differ by back end.
template <class T>
void scale_rows(const T* x, T* y, int n) {
  for (int row = 0; row < n * n; row += n) {
    T largest = x[row];
    for (int j = 1; j < n; ++j) largest = max(largest, x[row + j]);
    T total = 0;
    for (int j = 0; j < n; ++j) total += y[row + j] = 1 / (1 + largest - x[row + j]);
    for (int j = 0; j < n; ++j) y[row + j] /= total;
  }
}

template <class T>
void conjugate_gradients(const T* a, T* x, int n, int steps) {
  std::vector<T> r(x, x + n);
  std::vector<T> p = r;
  std::vector<T> q(n);
  T size = dot(r.data(), r.data(), n);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < n; ++i) q[i] = dot(a + i * n, p.data(), n) + n * p[i];
    const T alpha = size / dot(p.data(), q.data(), n);
    for (int i = 0; i < n; ++i) x[i] += alpha * p[i];
    for (int i = 0; i < n; ++i) r[i] -= alpha * q[i];
    const T before = size;
    size = dot(r.data(), r.data(), n);
    const T beta = size / before;
    for (int i = 0; i < n; ++i) p[i] = r[i] + beta * p[i];
  }
}

template <class T>
void map_then_reduce(const T* x, T* out, int size) {
  std::vector<T> roots(size);
  for (int i = 0; i < size; ++i) roots[i] = sqrt(x[i]);
  T sum = 0;
  T product = 1;
  T least = x[0];
  for (int i = 0; i < size; ++i) sum += roots[i];
  for (int i = 0; i < size; ++i) {
    product *= 1 + (x[i] - 1.5) / size;
    least = min(least, x[i]);
  }
  out[0] = sum;
  out[1] = product;
  out[2] = least;
}

template <class T>
T pairwise_sum(const T* x, int size) {
  return size == 1 ? x[0] : pairwise_sum(x, size / 2) + pairwise_sum(x + size / 2, size - size / 2);
}

}  // namespace

std::vector<Simulation> algebra_simulations(int n, int steps) {
  const int area = n * n;
  const auto power = static_cast<int>(std::bit_floor(static_cast<unsigned>(area)));
  return {
      {"normal_product", area + n, n,
       [=](auto x, auto y) { workloads::normal_product(x, x + area, y, n); }},
      {"normalize", area, area, [=](auto x, auto y) { workloads::normalize(x, y, area); }},
      {"fft", 0, 2 * power, [=](auto, auto y) { workloads::fft(y, y + power, power); }},
      {"two_products", 2 * area, area, [=](auto x, auto y) { two_products(x, y, n); }},
      {"covariance", area, area, [=](auto x, auto y) { covariance(x, y, n); }},
      {"triangular_product", area, area, [=](auto x, auto y) { triangular_product(x, y, n); }},
      {"triangular_rows", area + n, n,
       [=](auto x, auto y) {
         for (int i = 0; i < n; ++i) y[i] = dot(x + i * n, x + area, i + 1);
       }},
      {"substitute", area, n, [=](auto x, auto y) { substitute(x, y, n); }},
      {"eliminate", 0, area, [=](auto, auto y) { eliminate(y, n); }},
      {"cholesky", 0, area, [=](auto, auto y) { cholesky(y, n); }},
      {"shortest_paths", 0, area, [=](auto, auto y) { shortest_paths(y, n); }},
      {"scale_rows", area, area, [=](auto x, auto y) { scale_rows(x, y, n); }},
      {"conjugate_gradients", area, n,
       [=](auto x, auto y) { conjugate_gradients(x, y, n, steps); }},
      {"map_then_reduce", area, 3, [=](auto x, auto y) { map_then_reduce(x, y, area); }},
      {"pairwise_sum", area, 1, [=](auto x, auto y) { y[0] = pairwise_sum(x, area); }},
      {"running_sum", 0, area,
       [=](auto, auto y) {
         for (int i = 1; i < area; ++i) y[i] += y[i - 1];
       }},
  };
}

}  // namespace test
