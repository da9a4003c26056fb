#include "coupled_work.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "work.hpp"
#include "workloads/coupled.hpp"
#include "workloads/dense.hpp"

namespace bench {
namespace {

struct Sizes {
  int a;
  int b;
  int c;
  bool is_in_place = false;
};

template <class Body>
Problem make_problem(std::string title, Sizes sizes, double most_kernels, Body body) {
  const auto values = [](int size) { return random_values<float>(static_cast<std::size_t>(size)); };
  Problem problem{std::move(title), values(sizes.a), values(sizes.b),
                  values(sizes.is_in_place ? sizes.c : 0)};
  problem.most_kernels = most_kernels;

  const std::vector<double> a(problem.a.begin(), problem.a.end());
  const std::vector<double> b(problem.b.begin(), problem.b.end());
  std::vector<double> c(problem.start.begin(), problem.start.end());
  c.resize(static_cast<std::size_t>(sizes.c));
  body(a.data(), b.data(), c.data());
  problem.expected.assign(c.begin(), c.end());

  problem.trace = [sizes, body] {
    const auto on_spans = [&](auto x, auto y, auto z) { body(x.data(), y.data(), z.data()); };
    const Floats ones(static_cast<std::size_t>(std::max({sizes.a, sizes.b, sizes.c})), 1);
    const auto first = [&](int size) {
      return std::span(ones).first(static_cast<std::size_t>(size));
    };
    const auto trace = [&](const auto& result) {
      return cg::trace(on_spans, cg::in("a", first(sizes.a)), cg::in("b", first(sizes.b)), result);
    };
    return sizes.is_in_place ? trace(cg::inout("c", first(sizes.c)))
                             : trace(cg::out("c", first(sizes.c)));
  };
  return problem;
}

}  // namespace

Floats Problem::fresh_result() const {
  return start.empty() ? Floats(expected.size(), NAN) : start;
}

void Problem::check(const std::string& who, std::span<const float> result) const {
  double error = 0;
  double size = 0;
  for (std::size_t at = 0; at < expected.size(); ++at) {
    error += std::pow(result[at] - expected[at], 2);
    size += std::pow(expected[at], 2);
  }
  if (!(std::sqrt(error / size) <= tolerance)) {
    throw std::runtime_error(
        fmt::format("{}: {} is wrong, by {:g}", title, who, std::sqrt(error / size)));
  }
}

Problem heat_problem(int n, int sweeps) {
  return make_problem(fmt::format("heat {0} x {0}, {1} sweeps", n, sweeps), {0, 0, n * n, true}, 3,
                      [=](auto, auto, auto grid) { workloads::heat(grid, n, sweeps); });
}

Problem sparse_problem(const SparseRows& rows) {
  const auto entries = static_cast<int>(rows.columns.size());
  return make_problem(fmt::format("sparse_product, {} entries", spell_count(rows.columns.size())),
                      {entries, rows.count(), rows.count()}, 4,
                      [&rows](auto values, auto x, auto y) {
                        workloads::sparse_product(rows.starts.data(), rows.columns.data(), values,
                                                  x, y, rows.count());
                      });
}

Problem spring_problem(const Springs& springs, const std::string& kind) {
  const auto count = static_cast<int>(springs.ends.size());
  return make_problem(fmt::format("spring_forces, {} {}", spell_count(count), kind),
                      {count, 3 * springs.points, 3 * springs.points}, 5,
                      [&springs](auto rest, auto position, auto force) {
                        workloads::spring_forces(springs.ends, rest, position, force,
                                                 springs.points);
                      });
}

Problem normal_product_problem(int n) {
  return make_problem(fmt::format("normal_product {}", n), {n * n, n, n}, 4,
                      [=](auto a, auto x, auto y) { workloads::normal_product(a, x, y, n); });
}

Problem normalize_problem(int n) {
  Problem problem = make_problem(fmt::format("normalize {}", spell_count(n)), {n, 0, n}, 4,
                                 [=](auto x, auto, auto y) { workloads::normalize(x, y, n); });
  // A float32 sum of millions of terms in serial order is itself some way from the float64 one.
  problem.tolerance = 1e-2;
  return problem;
}

Problem fft_problem(int n) {
  return make_problem(fmt::format("fft {}", spell_count(n)), {0, 0, 2 * n, true}, 8,
                      [=](auto, auto, auto z) { workloads::fft(z, z + n, n); });
}

Problem gravity_problem(int n) {
  return make_problem(fmt::format("gravity {}", n), {4 * n, 0, 3 * n}, 1,
                      [=](auto bodies, auto, auto out) { workloads::gravity(bodies, out, n); });
}

SparseRows power_law_rows() {
  constexpr int count = 500'000;
  std::mt19937_64 engine(1);
  const auto uniform = [&] { return (static_cast<double>(engine() >> 11U) + 1) / 0x1p53; };
  SparseRows rows{{0}, {}};
  for (int row = 0; row < count; ++row) {
    const auto length = static_cast<int>(3.55 * std::pow(uniform(), -1 / 1.5));
    for (int at = 0; at < std::min(length, count); ++at)
      rows.columns.push_back(static_cast<int>(engine() % count));
    std::sort(rows.columns.begin() + rows.starts.back(), rows.columns.end());
    rows.starts.push_back(static_cast<int>(rows.columns.size()));
  }
  return rows;
}

Springs random_springs(int reach) {
  Springs springs{250'000, {}};
  std::mt19937_64 engine(2);
  for (int at = 0; at < 4 * springs.points; ++at) {
    springs.ends.emplace_back(at / 4,
                              (at / 4 + 1 + static_cast<int>(engine() % reach)) % springs.points);
  }
  return springs;
}

}  // namespace bench
