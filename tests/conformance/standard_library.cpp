// The parts of <cmath> and <complex> that are made of other operations.
#include <complex>

#include "support/support.hpp"

namespace {

/// Every pair of some awkward values, and some ordinary ones.
template <class T>
std::vector<T> awkward_pairs() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{0,
                        1,
                        2.5,
                        3,
                        7,
                        0.3F,
                        1e-30F,
                        126,
                        150,
                        277,
                        1023,
                        1074,
                        2098,
                        1e9,
                        Limits::max(),
                        Limits::min(),
                        Limits::denorm_min(),
                        3 * Limits::denorm_min(),
                        Limits::infinity(),
                        Limits::quiet_NaN()};
  for (std::size_t at = values.size(); at-- > 0;) values.push_back(-values[at]);
  std::vector<T> pairs = test::random_values<T>(1000, -40, 40);
  for (const T a : values) {
    for (const T b : values) pairs.insert(pairs.end(), {a, b});
  }
  return pairs;
}

}  // namespace

TEST_CASE_TEMPLATE("the functions that take a real apart give the C library's bits", T, float,
                   double) {
  const auto body = [](auto x, auto y) {
    using std::fabs, std::fdim, std::frexp, std::ilogb, std::isfinite, std::isgreater,
        std::islessgreater, std::isnormal, std::isunordered, std::ldexp, std::lerp, std::llrint,
        std::lround, std::modf, std::remquo, std::scalbln;
    using Number = decltype(y)::value_type;
    using Int = cg::Like<Number, int>;
    const Number a = x[0];
    const Number b = x[1];
    const Number modest = cg::select(fabs(b) < T(2e9), b, T(0));
    Int exponent = 0;
    Int quotient = 0;
    Number whole = 0;
    auto next = y.begin();
    *next++ = ldexp(a, static_cast<Int>(modest));
    *next++ = scalbln(a, 1000 * static_cast<cg::Like<Number, long>>(modest));
    *next++ = frexp(a, &exponent);
    *next++ = cg::select(isfinite(a), exponent, 0);
    *next++ = modf(a, &whole);
    *next++ = whole;
    const Number rest = remquo(a, b, &quotient);
    *next++ = rest + 0;
    *next++ = cg::select(isfinite(rest), quotient % 8, 0);
    *next++ = ilogb(a);
    *next++ = fdim(a, b);
    *next++ = lround(modest) + 2 * llrint(modest);
    *next++ = isnormal(a) + 2 * isgreater(a, b) + 4 * islessgreater(a, b) + 8 * isunordered(a, b);
    *next++ = cg::select(isfinite(a - b), lerp(a, b, T(0.25)) + 0, T(0));
    *next++ = cg::bit_cast<T>(
        cg::bit_cast<std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>(modest) + 1);
  };
  const auto [f, actual, expected] = test::run_both_ways(body, awkward_pairs<T>(), 2, 14);
  test::check_same(actual, expected);
}

TEST_CASE("a plain exponent or class is a guard") {
  const auto body = [](auto x, auto y) {
    int exponent = 0;
    y[0] = frexp(x[0], &exponent);
    y[0] += exponent + (fpclassify(x[0]) == FP_ZERO ? 100 : 0) + hypot(0 * x[0], 0, 0);
  };
  std::vector<double> y(3);
  test::jit(body, cg::in("x", std::vector{1.0}), cg::out("y", std::vector{0.0}))
      .batch(3, std::vector{1.5, 0.0, 48.0}, y);
  CHECK(y == std::vector{1.75, 100.0, 6.75});
}

TEST_CASE_TEMPLATE("complex arithmetic needs no guard", T, float, double) {
  const auto body = [](auto x, auto y) {
    using Complex = std::complex<typename decltype(y)::value_type>;
    const Complex a(x[0], x[1]);
    const Complex b(x[2], x[3]);
    const T huge = std::numeric_limits<T>::max() / 16;
    const std::complex<T> i(0, 1);
    const Complex zero = 0;
    auto next = y.begin();
    for (const Complex& z : {a * b + conj(a) + zero, std::tanh(a + T(800)), std::tan(a + T(3) * i),
                             a / b, (a * huge) / (b * huge), T(2) * a - i * b + x[0] * i, T(1) / b,
                             std::sqrt(a), std::exp(a), std::log(a), std::pow(a, b), std::pow(a, 3),
                             std::sin(a), std::cosh(a), std::polar(x[0] * x[0], x[1]),
                             Complex(std::abs(a * huge) / huge, std::arg(a) + std::norm(a))}) {
      *next++ = z.real();
      *next++ = z.imag();
    }
  };
  const auto [f, actual, expected] =
      test::run_both_ways(body, test::random_values<T>(800, -2, 2), 4, 32);
  test::check_close(actual, expected, sizeof(T) == 4 ? 2e-3 : 1e-11);
}
