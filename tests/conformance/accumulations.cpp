// Parallel reductions and scans. The terms are small whole numbers, so any order gives one answer.
#include <algorithm>
#include <numeric>

#include "support/support.hpp"

using Doubles = std::vector<double>;

namespace {

Doubles whole_numbers(std::size_t size) {
  Doubles values = test::random_values(size, -100, 100);
  for (double& value : values) value = std::floor(value);
  return values;
}

template <class Body>
cg::Report check(Body body, const Doubles& x, Doubles y) {
  const cg::Function f =
      test::compile(cg::trace(body, cg::in("x", x), cg::inout("y", y)), cg::Math::fast);
  Doubles expected = y;
  body(std::span(x), std::span(expected));
  f(x, y);
  test::check_same(y, expected);
  return f.report();
}

void check_is_parallel(const cg::Report& report) {
  CHECK(report.parallelism > 100);
  if (report.backend != "interpreter") CHECK(report.threads > 1);
}

const auto totals = [](auto x, auto y) {
  using std::fmax, std::fmin, std::max, std::min;
  for (const auto& term : x) {
    y[0] += term;
    y[1] -= term * term;
    y[2] = max(y[2], term);
    y[3] = min(y[3], term);
    y[4] = fmax(y[4], term);
    y[5] = fmin(term, y[5]);
    y[6] *= cg::select(term < 0, -1.0, 1.0);
  }
};

}  // namespace

TEST_CASE("chains of +, -, *, min and max become reductions, of any length") {
  for (const std::size_t size : {20'011, 65'536})
    check_is_parallel(check(totals, whole_numbers(size), Doubles(7, 3)));
}

TEST_CASE("a reduction treats NaN, infinity and the sign of zero as the serial code does") {
  Doubles x = whole_numbers(30'000);
  x[77] = test::infinity;
  check(totals, x, Doubles(7, 3));
  x[20'000] = test::nan;
  check(totals, x, Doubles(7, 3));
  check(totals, x, Doubles(7, test::nan));

  const auto sum = [](auto terms, auto y) {
    y[0] = std::accumulate(terms.begin(), terms.end(), y[0]);
  };
  check(sum, Doubles(30'000, -0.0), {-0.0});
}

TEST_CASE("a choice that starts again at each NaN keeps its order") {
  const auto body = [](auto x, auto y) {
    using std::max;
    for (const auto& term : x) y[0] = max(term, y[0]);
  };
  Doubles x = whole_numbers(30'000);
  x[5] = 1000;
  x[29'000] = test::nan;
  CHECK(check(body, x, {0}).parallelism < 2);
}

TEST_CASE("running sums and maxima become scans, in place too") {
  const auto apart = [](auto x, auto y) {
    using std::max;
    auto sum = x[0];
    auto largest = x[0];
    for (std::size_t at = 0; at < x.size(); ++at) {
      y[at] = sum + 2 * largest;  // Of the terms before.
      sum += x[at];
      largest = max(largest, x[at]);
    }
  };
  check_is_parallel(check(apart, whole_numbers(40'009), Doubles(40'009)));

  const auto in_place = [](auto, auto y) { std::partial_sum(y.begin(), y.end(), y.begin()); };
  check_is_parallel(check(in_place, {}, whole_numbers(100'003)));

  // Each trip reads what the next would overwrite.
  const auto shifted = [](auto x, auto y) {
    auto sum = x[0];
    for (std::size_t at = 0; at + 1 < y.size(); ++at) y[at] = sum += y[at + 1];
  };
  check_is_parallel(check(shifted, {1}, whole_numbers(50'000)));
}

TEST_CASE("a sum over a grid's interior is one reduction, though it is two loops") {
  const auto body = [](auto x, auto y) {
    for (std::size_t i = 1; i < 199; ++i) {
      for (std::size_t j = 1; j < 299; ++j) y[0] += x[i * 300 + j];
    }
  };
  check_is_parallel(check(body, whole_numbers(60'000), {1}));
}

TEST_CASE("rows of very different lengths are shared out, each to its own total") {
  std::vector<std::size_t> lengths{40'000, 9'000, 1'500, 1'100};
  for (std::size_t row = 0; row < 3000; ++row)
    lengths.push_back(row % 97 == 0 ? 40 + row / 5 : row % 7);
  const auto body = [&](auto x, auto y) {
    std::size_t at = 0;
    for (std::size_t row = 0; row < lengths.size(); ++row) {
      for (std::size_t left = lengths[row]; left > 0; --left, ++at)
        y[row] += x[at] * x[at * at % 1009];
    }
  };
  const Doubles x = whole_numbers(std::accumulate(lengths.begin(), lengths.end(), std::size_t{0}));
  CHECK(check(body, x, whole_numbers(lengths.size())).kernels <= 2);
}

TEST_CASE(
    "integers are reduced in parallel even in exact arithmetic, since their order does not "
    "matter") {
  using Words = std::vector<std::uint32_t>;
  const auto body = [](auto x, auto y) {
    for (const auto& term : x) {
      y[0] += term * term;
      y[1] ^= term;
    }
  };
  Words x(50'000);
  std::ranges::generate(x, std::minstd_rand(1));
  Words y{5, 6};
  Words expected = y;
  body(std::span(x), std::span(expected));
  const cg::Function f = test::build(body, cg::in("x", x), cg::inout("y", y));
  f(x, y);
  CHECK(y == expected);
  check_is_parallel(f.report());
}
