#include <algorithm>
#include <bit>

#include "support/simulations.hpp"
#include "workloads/coupled.hpp"

namespace test {
namespace {

template <class Visit>
void for_interior(int n, Visit visit, int border = 1) {
  for (int i = border; i < n - border; ++i) {
    for (int j = border; j < n - border; ++j) visit(i * n + j);
  }
}

template <class T>
T neighbours(const T* u, int at, int n) {
  return u[at - n] + u[at - 1] + u[at + 1] + u[at + n];
}

template <class T>
void ring(T* u, int size, int steps) {
  std::vector<T> next(size);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < size; ++i)
      next[i] = 0.25 * (u[(i + size - 1) % size] + u[(i + 1) % size]) + 0.5 * u[i];
    std::ranges::copy(next, u);
  }
}

template <class T>
void wave(const T* start, T* u, int n, int steps) {
  std::vector<T> before(start, start + n * n);
  std::vector<T> now = before;
  std::vector<T> next = before;
  for (int step = 0; step < steps; ++step) {
    for_interior(n, [&](int at) {
      next[at] = 1.6 * now[at] - before[at] + 0.1 * neighbours(now.data(), at, n);
    });
    before.swap(now);
    now.swap(next);
  }
  std::ranges::copy(now, u);
}

/// Starts from zero, and gives only the size of each sweep's change.
template <class T>
void poisson(const T* source, T* changes, int n, int steps) {
  std::vector<T> now(static_cast<std::size_t>(n) * n, T(0));
  std::vector<T> next = now;
  for (int step = 0; step < steps; ++step) {
    T change = 0;
    for_interior(n, [&](int at) {
      next[at] = 0.25 * (neighbours(now.data(), at, n) + source[at]);
      const T difference = next[at] - now[at];
      change += difference * difference;
    });
    changes[step] = change;
    now.swap(next);
  }
}

template <class T>
void box(T* u, int n, int steps) {
  std::vector<T> next(u, u + n * n * n);
  for (int step = 0; step < steps; ++step) {
    for (int plane = n * n; plane < (n - 1) * n * n; plane += n * n) {
      for_interior(n, [&](int in_plane) {
        const int at = plane + in_plane;
        next[at] = 0.4 * u[at] + 0.1 * (neighbours(u, at, n) + u[at - n * n] + u[at + n * n]);
      });
    }
    std::ranges::copy(next, u);
  }
}

template <class T>
void blur(const T* weights, T* u, int n, int steps) {
  std::vector<T> next(u, u + n * n);
  for (int step = 0; step < steps; ++step) {
    const auto smooth = [&](int at) {
      T sum = 0;
      for (int k = 0; k < 25; ++k) sum += weights[k] * u[at + (k / 5 - 2) * n + k % 5 - 2];
      next[at] = sum / 37.5;
    };
    for_interior(n, smooth, 2);
    std::ranges::copy(next, u);
  }
}

/// Three staggered fields, and a border that changes with time.
template <class T>
void fields(const T* drive, T* ex, int n, int steps) {
  T* ey = ex + n * n;
  T* hz = ey + n * n;
  for (int step = 0; step < steps; ++step) {
    std::fill_n(ey, n, drive[step]);
    for (int at = n; at < n * n; ++at) ey[at] = ey[at] - 0.5 * (hz[at] - hz[at - n]);
    for (int at = 0; at < n * n; ++at) {
      if (at % n > 0) ex[at] = ex[at] - 0.5 * (hz[at] - hz[at - 1]);
    }
    for (int at = 0; at < (n - 1) * n; ++at) {
      if (at % n < n - 1) hz[at] = hz[at] - 0.7 * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
    }
  }
}

/// Solves a tridiagonal system along each row, and then along each column.
template <class T>
void alternating_lines(const T* diagonal, T* u, int n, int steps) {
  std::vector<T> p(n);
  std::vector<T> q(n);
  for (int half = 0; half < 2 * steps; ++half) {
    const int along = half % 2 == 0 ? 1 : n;
    for (int line = 0; line < n; ++line) {
      T* first = u + line * (n + 1 - along);
      p[0] = q[0] = 0;
      for (int j = 1; j < n; ++j) {
        const T pivot = 2 + diagonal[j] - p[j - 1];
        p[j] = 1 / pivot;
        q[j] = (first[j * along] + q[j - 1]) / pivot;
      }
      for (int j = n - 2; j > 0; --j) first[j * along] = p[j] * first[(j + 1) * along] + q[j];
    }
  }
}

/// Running sums down the columns, written row by row, and then along the rows.
template <class T>
void summed_area(T* u, int n) {
  for (int at = n; at < n * n; ++at) u[at] += u[at - n];
  for (int at = 0; at < n * n; ++at) {
    if (at % n > 0) u[at] += u[at - 1];
  }
}

template <class T>
void red_black(T* u, int n, int steps) {
  for (int half = 0; half < 2 * steps; ++half) {
    for_interior(n, [&](int at) {
      if ((at / n + at % n + half) % 2 == 0) u[at] = 0.25 * neighbours(u, at, n);
    });
  }
}

template <class T>
void insulated(T* u, int n, int steps) {
  std::vector<T> next(static_cast<std::size_t>(n) * n);
  for (int step = 0; step < steps; ++step) {
    for (int at = 0; at < n * n; ++at) {
      T flow = 0;
      if (at >= n) flow += u[at - n] - u[at];
      if (at % n > 0) flow += u[at - 1] - u[at];
      if (at % n < n - 1) flow += u[at + 1] - u[at];
      if (at < (n - 1) * n) flow += u[at + n] - u[at];
      next[at] = u[at] + 0.2 * flow;
    }
    std::ranges::copy(next, u);
  }
}

/// A V-cycle, on a grid whose side is one more than a power of two.
template <class T>
void multigrid(T* u, const T* f, int n) {
  std::vector<T> next(u, u + n * n);
  const auto smooth = [&] {
    for (int sweep = 0; sweep < 2; ++sweep) {
      for_interior(n, [&](int at) {
        next[at] = 0.2 * (u[at] + u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + f[at]);
      });
      std::ranges::copy(next, u);
    }
  };
  smooth();
  if (n > 5) {
    const int m = n / 2 + 1;
    std::vector<T> residual(static_cast<std::size_t>(m) * m, T(0));
    std::vector<T> correction = residual;
    for_interior(m, [&](int coarse) {
      const int at = 2 * (coarse / m * n + coarse % m);
      residual[coarse] = f[at] + u[at - 1] + u[at + 1] + u[at - n] + u[at + n] - 4 * u[at];
    });
    multigrid(correction.data(), residual.data(), m);
    for_interior(n, [&](int at) {
      const int i = at / n;
      const int j = at % n;
      u[at] += 0.5 * (correction[i / 2 * m + j / 2] + correction[(i + 1) / 2 * m + (j + 1) / 2]);
    });
  }
  smooth();
}

}  // namespace

std::vector<Simulation> grid_simulations(int n, int steps) {
  const int area = n * n;
  const int side = n / 3 + 3;
  const int fine = static_cast<int>(std::bit_floor(static_cast<unsigned>(n))) / 2 + 1;
  return {
      {"multigrid", fine * fine, fine * fine, [=](auto x, auto y) { multigrid(y, x, fine); }},
      {"heat", 0, area, [=](auto, auto y) { workloads::heat(y, n, steps); }},
      {"ring", 0, area, [=](auto, auto y) { ring(y, area, steps); }},
      {"wave", area, area, [=](auto x, auto y) { wave(x, y, n, steps); }},
      {"poisson", area, steps, [=](auto x, auto y) { poisson(x, y, n, steps); }},
      {"box", 0, side * side * side, [=](auto, auto y) { box(y, side, steps); }},
      {"blur", 25, area, [=](auto x, auto y) { blur(x, y, n, steps); }},
      {"fields", steps, 3 * area, [=](auto x, auto y) { fields(x, y, n, steps); }},
      {"alternating_lines", n, area, [=](auto x, auto y) { alternating_lines(x, y, n, steps); }},
      {"summed_area", 0, area, [=](auto, auto y) { summed_area(y, n); }},
      {"red_black", 0, area, [=](auto, auto y) { red_black(y, n, steps); }},
      {"insulated", 0, area, [=](auto, auto y) { insulated(y, n, steps); }},
      {"wavefront", 0, area,
       [=](auto, auto y) {
         for (int step = 0; step < steps; ++step) {
           for_interior(n, [&](int at) { y[at] = 0.2 * (y[at] + neighbours(y, at, n)); });
         }
       }},
  };
}

}  // namespace test
