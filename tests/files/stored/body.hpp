// The body that the files here were saved from. They stand for users' files, so neither may change.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace test {

/// It has every role, a guarded loop and branch, both kinds of region, a table, and two faults.
inline constexpr auto stored_body = [](auto x, auto table, auto scale, auto count, auto y) {
  namespace cg = codegraph;
  using T = std::remove_cvref_t<decltype(x[0])>;
  T left = x[0];
  int steps = 0;
  for (; left > 1; ++steps) left = left / 2;
  y[0] = left * scale + steps;
  if (x[1] < 0) y[1] = -x[1];

  const auto cell = static_cast<cg::Like<T, int>>(x[2]);
  constexpr std::array primes{2.0, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0, 19.0};
  const T rest = cg::while_loop([](auto value) { return value > 3; },
                                [](auto value) { return value - 3; }, x[2]);
  y[2] = cg::branch(
      rest > 1, [&] { return T(cg::gather(table, cell)); },
      [&] { return T(cg::gather(primes, cell)); });
  count[0] += 1000 / (cell + 1);
};

/// Instances of `stored_body`. The first `seen` take all the paths that the files have.
struct StoredBatch {
  static constexpr std::size_t seen = 24;

  explicit StoredBatch(std::size_t instances) : count(instances, 5), y(3 * instances, -7) {
    for (std::size_t at = 0; at < instances; ++at) {
      const auto number = static_cast<double>(at);
      const auto power = static_cast<double>(std::uint64_t{1} << (at / 2));
      x.insert(x.end(), {0.75 * power, at % 2 == 0 ? number : -number, 0.3 * number});
    }
  }

  std::vector<double> x;
  std::vector<float> table{0.5F, 1.5F, 2.5F, 3.5F, 4.5F, 5.5F, 6.5F, 7.5F};
  double scale = 0.1;
  std::vector<std::int64_t> count;
  std::vector<double> y;
};

/// The graph of the first so many instances.
inline codegraph::Graph trace_stored_body(std::size_t examples) {
  namespace cg = codegraph;
  const StoredBatch batch(examples);
  return cg::trace({.examples = examples}, stored_body, cg::in("x", batch.x),
                   cg::param("a table, é", batch.table), cg::param("*/", batch.scale),
                   cg::inout("count", batch.count), cg::out("y", batch.y));
}

/// The family's body: sweeps of a stencil, and then a sum that all elements wait for.
template <class T>
void stored_sweeps(T* u, int n, int sweeps) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const std::vector<T> old(u, u + n);
    for (int at = 1; at < n - 1; ++at) u[at] = (old[at - 1] + old[at + 1]) / 2;
  }
  T total = 0;
  for (int at = 0; at < n; ++at) total += u[at];
  for (int at = 0; at < n; ++at) u[at] /= total;
}

inline codegraph::Graph trace_stored_sweeps(int n, int sweeps) {
  const std::vector<double> u(n, 1);
  return codegraph::trace([=](auto all) { stored_sweeps(all.data(), n, sweeps); },
                          codegraph::inout("u", u));
}

inline codegraph::Family generalize_stored_sweeps() {
  return codegraph::generalize(trace_stored_sweeps, {.sizes = {{.name = "n"}, {.name = "sweeps"}},
                                                     .confirming_operations = 100'000});
}

}  // namespace test
