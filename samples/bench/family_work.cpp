#include "family_work.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/coupled.hpp"
#include "workloads/dense.hpp"

namespace bench {
namespace {

/// Of `a`, `b` and the result.
using Lengths = std::array<std::size_t, 3>;

std::size_t times(std::int64_t a, std::int64_t b) { return static_cast<std::size_t>(a * b); }

/// `lengths` and `body` take the sizes last. With `updates`, the result is an inout.
template <class T, bool updates, class LengthsAt, class Body, class... Sizes>
LargeWork<T> make_work(std::string title, LengthsAt lengths, Body body, Sizes... sizes) {
  const auto trace = [=](Sizes... small) {
    const auto [a, b, c] = lengths(small...);
    const std::vector<T> ones(std::max({a, b, c}), 1);
    const auto first = [&](std::size_t count) { return std::span(ones).first(count); };
    const auto result = [&] {
      if constexpr (updates)
        return cg::inout("c", first(c));
      else
        return cg::out("c", first(c));
    };
    return cg::trace(
        [&](auto x, auto y, auto z, auto alpha, auto beta) {
          body(x.data(), y.data(), z.data(), std::array{alpha, beta}, small...);
        },
        cg::in("a", first(a)), cg::in("b", first(b)), result(), cg::param("alpha", T(gemm_alpha)),
        cg::param("beta", T(gemm_beta)));
  };
  const auto [a, b, c] = lengths(sizes...);
  return {fmt::format("{}, {}", title, name_of(cg::type_of<T>)),
          {sizes...},
          [=] { return cg::generalize(trace); },
          random_values<T>(a),
          random_values<T>(b),
          random_values<T>(c)};
}

template <class Term>
double sum_of(std::size_t count, Term term) {
  double sum = 0;
  for (std::size_t at = 0; at < count; ++at) sum += term(at);
  return sum;
}

}  // namespace

template <class T>
void LargeWork<T>::check(const std::string& who, std::span<const T> result) const {
  constexpr std::size_t samples = 37;
  std::vector<std::pair<double, std::size_t>> wanted;
  double largest = 0;
  for (std::size_t sample = 0; sample <= samples; ++sample) {
    const std::size_t at = (result.size() - 1) * sample / samples;
    largest = std::max(largest, std::abs(wanted.emplace_back(expected(*this, at), at).first));
  }
  for (const auto& [value, at] : wanted) {
    if (!(std::abs(result[at] - value) <= (sizeof(T) == 4 ? 2e-4 : 1e-11) * largest))
      throw std::runtime_error(
          fmt::format("{}: {} gives {} at {}, not {}", title, who, result[at], at, value));
  }
}

template <class T>
LargeWork<T> matmul_work(int n) {
  LargeWork<T> work = make_work<T, false>(
      fmt::format("matmul {}", n),
      [](int m) { return Lengths{times(m, m), times(m, m), times(m, m)}; },
      [](auto* a, auto* b, auto* c, auto /*params*/, int m) { workloads::matmul(a, b, c, m); }, n);
  work.expected = [n](const LargeWork<T>& of, std::size_t at) {
    return sum_of(
        n, [&](std::size_t k) { return double{of.a[at / n * n + k]} * of.b[k * n + at % n]; });
  };
  return work;
}

template <class T>
LargeWork<T> gemm_work(int rows, int columns, int depth) {
  LargeWork<T> work = make_work<T, true>(
      fmt::format("gemm {} x {} x {}", rows, columns, depth),
      [](int m, int n, int k) { return Lengths{times(m, k), times(k, n), times(m, n)}; },
      [](auto* a, auto* b, auto* c, auto params, int m, int n, int k) {
        workloads::gemm(params[0], params[1], a, b, c, m, n, k);
      },
      rows, columns, depth);
  work.expected = [=](const LargeWork<T>& of, std::size_t at) {
    const auto term = [&](std::size_t k) {
      return double{of.a[at / columns * depth + k]} * of.b[k * columns + at % columns];
    };
    return gemm_alpha * sum_of(depth, term) + gemm_beta * of.start[at];
  };
  return work;
}

template <class T>
LargeWork<T> distance_work(int n, int dims) {
  LargeWork<T> work = make_work<T, false>(
      fmt::format("pairwise_distance {} x {}", n, dims),
      [](int m, int d) { return Lengths{times(m, d), times(m, d), times(m, m)}; },
      [](auto* a, auto* b, auto* c, auto /*params*/, int m, int d) {
        workloads::pairwise_distance(a, b, c, m, d);
      },
      n, dims);
  work.expected = [=](const LargeWork<T>& of, std::size_t at) {
    return sum_of(dims, [&](std::size_t k) {
      return std::pow(double{of.a[at / n * dims + k]} - of.b[at % n * dims + k], 2);
    });
  };
  return work;
}

template <class T>
LargeWork<T> gravity_work(int n) {
  LargeWork<T> work = make_work<T, false>(
      fmt::format("gravity {}", n), [](int m) { return Lengths{times(m, 4), 1, times(m, 3)}; },
      [](auto* a, auto* /*b*/, auto* c, auto /*params*/, int m) { workloads::gravity(a, c, m); },
      n);
  work.expected = [n](const LargeWork<T>& of, std::size_t at) {
    return sum_of(n, [&](std::size_t other) {
      const auto apart = [&](std::size_t k) {
        return double{of.a[4 * other + k]} - of.a[at / 3 * 4 + k];
      };
      const double square = sum_of(3, [&](std::size_t k) { return apart(k) * apart(k); }) + T(1e-4);
      return of.a[4 * other + 3] / (square * std::sqrt(square)) * apart(at % 3);
    });
  };
  return work;
}

template <class T>
LargeWork<T> heat_work(int n, int sweeps) {
  LargeWork<T> work = make_work<T, true>(
      fmt::format("heat {0} x {0}, {1} sweeps", n, sweeps),
      [](int m, int /*s*/) { return Lengths{1, 1, times(m, m)}; },
      [](auto* /*a*/, auto* /*b*/, auto* c, auto /*params*/, int m, int s) {
        workloads::heat(c, m, s);
      },
      n, sweeps);
  // A point feels only what is within as many steps as there are sweeps.
  work.expected = [=](const LargeWork<T>& of, std::size_t at) {
    const int side = std::min(2 * sweeps + 3, n);
    const auto corner_for = [&](std::size_t place) {
      return std::clamp(static_cast<int>(place) - side / 2, 0, n - side);
    };
    const int top = corner_for(at / n);
    const int left = corner_for(at % n);
    std::vector<double> window;
    for (int row = top; row < top + side; ++row)
      std::copy_n(&of.start[times(row, n) + left], side, std::back_inserter(window));
    workloads::heat(window.data(), side, sweeps);
    return window[(at / n - top) * side + at % n - left];
  };
  return work;
}

template <class T>
LargeWork<T> normal_product_work(int n) {
  LargeWork<T> work = make_work<T, false>(
      fmt::format("normal_product {}", n),
      [](int m) { return Lengths{times(m, m), times(m, 1), times(m, 1)}; },
      [](auto* a, auto* b, auto* c, auto /*params*/, int m) {
        workloads::normal_product(a, b, c, m);
      },
      n);
  std::vector<double> rows(n);
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = sum_of(n, [&](std::size_t j) { return double{work.a[i * n + j]} * work.b[j]; });
  work.expected = [=](const LargeWork<T>& of, std::size_t at) {
    return sum_of(n, [&](std::size_t i) { return of.a[i * n + at] * rows[i]; });
  };
  return work;
}

#define INSTANTIATE(T)                               \
  template struct LargeWork<T>;                      \
  template LargeWork<T> matmul_work<T>(int);         \
  template LargeWork<T> gemm_work<T>(int, int, int); \
  template LargeWork<T> distance_work<T>(int, int);  \
  template LargeWork<T> gravity_work<T>(int);        \
  template LargeWork<T> heat_work<T>(int, int);      \
  template LargeWork<T> normal_product_work<T>(int);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace bench
