// Small programs that tools of this kind have got wrong.
#include <cfloat>

#include "support/support.hpp"

using Doubles = std::vector<double>;
using test::infinity;

namespace {

/// What a body writes for some inputs, having been traced on ones. A plain call and a batch, which
/// runs in vectors, must agree.
template <class T = double, class Body>
std::vector<T> results_of(Body body, const std::vector<T>& inputs, std::size_t outputs) {
  std::vector<T> once(outputs);
  const cg::Function f =
      test::build(body, cg::in("x", std::vector<T>(inputs.size(), 1)), cg::out("y", once));
  f(inputs, once);

  constexpr std::size_t count = 70;
  std::vector<T> xs;
  std::vector<T> expected;
  for (std::size_t instance = 0; instance < count; ++instance) {
    xs.insert(xs.end(), inputs.begin(), inputs.end());
    expected.insert(expected.end(), once.begin(), once.end());
  }
  std::vector<T> ys(expected.size());
  f.batch(count, xs, ys);
  test::check_same(ys, expected);
  return once;
}

}  // namespace

TEST_CASE("an inout argument is read as it was before the call") {
  Doubles s{1};
  Doubles y{0};
  const auto body = [](auto state, auto out) {
    out[0] = 2 * state[0];
    state[0] = state[0] + 1;
  };
  const cg::Function f = test::build(body, cg::inout("s", s), cg::out("y", y));
  for (const double expected : {2, 4, 6}) {
    f(s, y);
    CHECK(y[0] == expected);
  }
}

TEST_CASE("a running sum works in place") {
  Doubles a{1, 2, 3, 4};
  const auto body = [](auto x) {
    for (std::size_t i = 1; i < x.size(); ++i) x[i] += x[i - 1];
  };
  test::build(body, cg::inout("a", a))(a);
  CHECK(a == Doubles{1, 3, 6, 10});
}

TEST_CASE("threads that overwrite each other's inputs see the old values") {
  const auto body = [](auto x) {
    std::reverse(x.begin(), x.end());
    for (std::size_t i = 0; i + 1 < x.size(); ++i) x[i] = x[i] - x[i + 1];
  };
  for (const std::size_t size : {6, 5000}) {
    Doubles a = test::random_values(3 * size);
    Doubles expected = a;
    for (std::size_t at = 0; at < a.size(); at += size) body(std::span(expected).subspan(at, size));
    test::build(body, cg::inout("a", Doubles(size))).batch(3, a);
    test::check_same(a, expected);
  }
}

TEST_CASE("an output may be an input, a constant or another output") {
  const auto body = [](auto x, auto y) {
    y[0] = x[1];
    y[1] = 7;
    y[2] = y[3] = x[0] * x[1];
  };
  CHECK(results_of(body, {2, 5}, 4) == Doubles{5, 7, 10, 10});
}

TEST_CASE("out elements that the body does not write keep their contents") {
  const auto body = [](auto x, auto y) { y[1] = y[3] = x[0] + 1; };
  const cg::Function f = test::build(body, cg::in("x", Doubles(1)), cg::out("y", Doubles(4)));
  constexpr std::size_t count = 300;
  Doubles y(4 * count, -1);
  f.batch(count, Doubles(count, 4), y);
  for (std::size_t at = 0; at < y.size(); ++at) REQUIRE(y[at] == (at % 2 == 0 ? -1 : 5));
}

TEST_CASE_TEMPLATE("constants keep their bits", T, float, double) {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> constants{T(0.30000000000000004),
                                 Limits::denorm_min(),
                                 Limits::max(),
                                 Limits::lowest(),
                                 Limits::infinity(),
                                 -Limits::infinity(),
                                 Limits::quiet_NaN(),
                                 T(-0.0),
                                 T(1e21),
                                 T(100)};
  // One thread has them as literals, and many threads have them in a table.
  const auto body = [&](auto x, auto y) {
    const auto one = x[0] * x[0];
    for (std::size_t i = 0; i < constants.size(); ++i) {
      y[i] = i % 2 == 0 ? one * constants[i] : constants[i] / one;
      y[constants.size() + i] = x[0] * constants[i];
    }
  };
  std::vector<T> expected = constants;
  expected.insert(expected.end(), constants.begin(), constants.end());
  test::check_same(results_of<T>(body, {1}, expected.size()), expected);
}

TEST_CASE("nothing is folded that IEEE arithmetic tells apart") {
  const auto body = [](auto x, auto y) {
    y[0] = 1 / (x[0] + 0.0);
    y[1] = 1 / (x[0] + -0.0);
    y[2] = x[1] == x[1];  // NOLINT(misc-redundant-expression)
    y[3] = x[2] * 0;
    y[4] = x[2] - x[2];  // NOLINT(misc-redundant-expression)
    y[5] = 0 - x[0] * 1;
  };
  test::check_same(results_of(body, {-0.0, test::nan, infinity}, 6),
                   {infinity, -infinity, 0, test::nan, test::nan, 0});
}

TEST_CASE("min and fmin treat NaN as the standard library does") {
  const auto body = [](auto x, auto y) {
    using std::fmin, std::min;
    y[0] = min(x[0], x[1]);
    y[1] = min(x[1], x[0]);
    y[2] = fmin(x[0], x[1]);
    y[3] = fmin(x[1], x[0]);
  };
  test::check_same(results_of(body, {test::nan, 2}, 4), {test::nan, 2, 2, 2});

  const auto qualified = [](auto x, auto y) {
    y[0] = std::min(x[0], x[1]);
    y[1] = std::min(x[1], x[0]);
  };
  Doubles y(2);
  test::jit(qualified, cg::in("x", Doubles{1, 2}), cg::out("y", y))(Doubles{test::nan, 2}, y);
  test::check_same(y, {test::nan, 2});
}

TEST_CASE("pow keeps its special cases, constant exponents included") {
  const auto body = [](auto x, auto y) {
    y[0] = pow(x[0], 3);
    y[1] = pow(x[1], 0);
    y[2] = pow(x[2], 0.5);
  };
  const Doubles y = results_of(body, {-2, test::nan, -infinity}, 3);
  CHECK(y[0] == doctest::Approx(-8).epsilon(16 * DBL_EPSILON));
  CHECK(y[1] == 1);
  CHECK(y[2] == infinity);
}

TEST_CASE("the side that select does not choose has no effect") {
  const auto real = [](auto x, auto y) { y[0] = cg::select(x[0] > 0, sqrt(x[0]), 0); };
  test::check_same(results_of(real, {-1}, 1), {0});

  const auto whole = [](auto x, auto y) {
    y[0] = cg::select(x[1] != 0, x[0] / x[1], -1);
    y[1] = cg::select(x[1] == 0, 9, x[0] % x[1] + 1);
  };
  CHECK(results_of<int>(whole, {7, 0}, 2) == std::vector{-1, 9});
}

TEST_CASE("expressions are printed with the grouping that they were recorded with") {
  const auto real = [](auto x, auto y) {
    y[0] = cg::select(x[0] > 0, 1.0, 3.0) / 2.0;
    y[1] = x[0] - (-1.0);
    y[2] = -(-x[0]);
    y[3] = x[0] - (x[1] - x[2]) / (x[1] * -x[2]);
    y[4] = !((x[0] > 0) & !(x[1] > 9)) + ((x[0] < x[1]) == (x[1] < x[2]));
  };
  CHECK(results_of(real, {2, 4, 8}, 5) == Doubles{0.5, 3, 2, 1.875, 1});

  const auto whole = [](auto x, auto y) {
    y[0] = x[0] / 2;
    y[1] = x[0] % 2;
    y[2] = x[1] / -1;
    y[3] = x[1] - 1;
    y[4] = (x[0] & 12) << 1 | (x[1] == INT32_MIN);
  };
  CHECK(results_of<int>(whole, {-7, INT32_MIN}, 5) ==
        std::vector{-3, -1, INT32_MIN, INT32_MAX, 17});
}

TEST_CASE("exact arithmetic does not fuse a product into a sum") {
  const auto body = [](auto x, auto y) { y[0] = (1 + x[0]) * (1 - x[0]) - 1; };
  test::check_same(results_of(body, {0x1p-27}, 1), {0});
  test::check_same(results_of<float>(body, {0x1p-13F}, 1), {0});
}

TEST_CASE("neighbouring products are not fused where one is subtracted and the other added") {
  const auto body = [](auto x, auto y) {
    y[0] = x[0] * x[2] - x[1] * x[3];
    y[1] = x[0] * x[3] + x[1] * x[2];
  };
  constexpr double more = 1 + 0x1p-27;
  test::check_same(results_of(body, {more, more, more, more}, 2), {0, 2 + 0x1p-25});
}

TEST_CASE("a rounding to float is kept where its result is widened again") {
  const auto body = [](auto x, auto y) {
    for (std::size_t at = 0; at < 2; ++at) y[at] = cg::Real<double>(cg::Real<float>(x[at]));
  };
  test::check_same(results_of(body, {0.1, 0.2}, 2), {0.1F, 0.2F});
}

TEST_CASE("floats, doubles, integers and truth values mix in one loop") {
  const auto body = [](auto x, auto steps, auto flag, auto y) {
    using Whole = decltype(steps);
    auto sum = x[0] * 1.0;
    Whole count = steps;
    for (int i = 0; i < 40; ++i) {
      const auto is_large = (sum > 0.5) ^ flag;
      sum = cg::select(is_large, sum * 0.75F, sum + x[1]);
      count += is_large * Whole(sum * 10);
    }
    y[0] = static_cast<std::remove_reference_t<decltype(y[0])>>(sum + count);
  };
  constexpr std::size_t count = 200;
  const std::vector<float> x = test::random_values<float>(2 * count);
  std::vector<float> y(count);
  std::vector<float> expected(count);
  for (std::size_t at = 0; at < count; ++at) body(&x[2 * at], 3L, true, &expected[at]);
  test::build(body, cg::in("x", std::vector<float>(2)), cg::param("steps", 0L),
              cg::param("flag", false), cg::out("y", std::vector<float>(1)))
      .batch(count, x, 3, true, y);
  test::check_same(y, expected);
}

TEST_CASE("a condition that all instances share chooses between values of their own") {
  const auto body = [](auto k, auto x) { x[0] = cg::select(k > 0, x[0] * k, -x[0]); };
  const cg::Function f = test::build(body, cg::param("k", 1.0), cg::inout("x", Doubles(1)));
  Doubles x(100, 3);
  f.batch(100, 2, x);
  f.batch(100, -1, x);
  CHECK(x == Doubles(100, -6));
}

TEST_CASE("work on scalar parameters alone follows them from call to call") {
  const auto body = [](auto length, auto x, auto y) {
    const auto step = length / 7;
    auto time = step;
    for (int i = 0; i < 100; ++i) time = time * 0.5 + step;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto position = step * static_cast<double>(i);
      y[i] = x[i] * position + time;
      y[x.size() + i] = x[i] - position;
    }
  };
  const Doubles x = test::random_values(100);
  Doubles y(200);
  Doubles expected(200);
  const cg::Function f = test::build(body, cg::param("length", 1.0), cg::in("x", Doubles(50)),
                                     cg::out("y", Doubles(100)));
  for (const double length : {3.0, -11.5}) {
    for (const std::size_t at : {0, 1})
      body(length, std::span(x).subspan(50 * at, 50), &expected[100 * at]);
    f.batch(2, length, x, y);
    test::check_same(y, expected);
  }
}

TEST_CASE("an argument's name is never code") {
  const auto body = [](auto a, auto b, auto c, auto d, auto e, auto f, auto g, auto y) {
    y[0] = a[0] + 2 * b[0] + 4 * c[0] + 8 * d[0] + 16 * e[0] + 32 * f + 64 * g[0];
  };
  const Doubles one{1};
  Doubles y{0};
  test::build(body, cg::in("int", one), cg::in("kernel", one), cg::in("v0", one),
              cg::in("a.b", one), cg::in("a_b", one), cg::param("*/\n#error \\", 1.0),
              cg::in("Mask", one), cg::out("é{}", y))(one, one, one, one, one, 1.0, one, y);
  CHECK(y[0] == 127);
}
