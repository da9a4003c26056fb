#include "support/scalable.hpp"
#include "workloads/coupled.hpp"

namespace test {
namespace {

using Extents = Scalable::Extents;

template <class T>
void weighted_blur(const T* x, T* y, int rows, int columns) {
  for (int i = 1; i < rows - 1; ++i)
    for (int j = 1; j < columns - 1; ++j) {
      T sum = 0;
      for (int down = -1; down <= 1; ++down)
        for (int across = -1; across <= 1; ++across)
          sum += x[4 + 3 * down + across] * x[9 + (i + down) * columns + j + across];
      y[i * columns + j] = sum;
    }
}

/// Three time levels, on a torus.
template <class T>
void periodic_wave(const T* x, T* y, int n, int steps) {
  std::vector<T> before(x, x + n * n);
  std::vector<T> now(y, y + n * n);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) {
        const T around = now[(i + 1) % n * n + j] + now[(i + n - 1) % n * n + j] +
                         now[i * n + (j + 1) % n] + now[i * n + (j + n - 1) % n];
        before[i * n + j] = now[i * n + j] * T(1.6F) + around * T(0.1F) - before[i * n + j];
      }
    std::swap(before, now);
  }
  std::ranges::copy(now, y);
}

/// Three fields that are updated in turn, with a source that changes from step to step.
template <class T>
void staggered_fields(const T* source, T* y, int n, int m, int steps) {
  T* ex = y;
  T* ey = y + n * m;
  T* hz = y + 2 * n * m;
  for (int step = 0; step < steps; ++step) {
    for (int j = 0; j < m; ++j) ey[j] = source[step];
    for (int at = m; at < n * m; ++at) ey[at] -= T(0.5F) * (hz[at] - hz[at - m]);
    for (int i = 0; i < n; ++i)
      for (int at = i * m + 1; at < (i + 1) * m; ++at) ex[at] -= T(0.5F) * (hz[at] - hz[at - 1]);
    for (int i = 0; i < n - 1; ++i)
      for (int at = i * m; at < (i + 1) * m - 1; ++at)
        hz[at] -= T(0.7F) * (ex[at + 1] - ex[at] + ey[at + m] - ey[at]);
  }
}

template <class T>
void poisson_3d(const T* x, T* y, int n, int steps) {
  std::vector<T> now(y, y + n * n * n);
  std::vector<T> next(now);
  for (int step = 0; step < steps; ++step) {
    for (int i = 1; i < n - 1; ++i)
      for (int j = 1; j < n - 1; ++j)
        for (int at = (i * n + j) * n + 1; at < (i * n + j + 1) * n - 1; ++at)
          next[at] = (now[at - 1] + now[at + 1] + now[at - n] + now[at + n] + now[at - n * n] +
                      now[at + n * n] - x[at]) /
                     T(6);
    std::swap(now, next);
  }
  std::ranges::copy(now, y);
}

template <class T>
void fluxes(const T* x, T* y, int n) {
  for (int i = 0; i + 1 < n; ++i) {
    const T flux = (x[i + 1] - x[i]) * x[i];
    y[i] += flux;
    y[i + 1] -= flux;
  }
}

}  // namespace

const std::vector<Scalable>& stencils() {
  static const std::vector<Scalable> all{
      {"heat",
       {83, 7},
       [](Extents s) { return std::array{0, s[0] * s[0]}; },
       [](auto*, auto* y, Extents s) { workloads::heat(y, s[0], s[1]); }},
      {"blur",
       {59, 170},
       [](Extents s) { return std::array{9 + s[0] * s[1], s[0] * s[1]}; },
       [](auto* x, auto* y, Extents s) { weighted_blur(x, y, s[0], s[1]); }},
      {"periodic_wave",
       {61, 12},
       [](Extents s) { return std::array{s[0] * s[0], s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) { periodic_wave(x, y, s[0], s[1]); }},
      {"staggered_fields",
       {33, 71, 9},
       [](Extents s) { return std::array{s[2], 3 * s[0] * s[1]}; },
       [](auto* x, auto* y, Extents s) { staggered_fields(x, y, s[0], s[1], s[2]); }},
      {"poisson_3d",
       {35, 6},
       [](Extents s) { return std::array{s[0] * s[0] * s[0], s[0] * s[0] * s[0]}; },
       [](auto* x, auto* y, Extents s) { poisson_3d(x, y, s[0], s[1]); }},
      {"fluxes",
       {20'011},
       [](Extents s) { return std::array{s[0], s[0]}; },
       [](auto* x, auto* y, Extents s) { fluxes(x, y, s[0]); }}};
  return all;
}

}  // namespace test
