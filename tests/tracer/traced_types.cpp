// Outside a trace, a traced type acts as its plain one.
#include <algorithm>
#include <sstream>

#include "support/support.hpp"

using Double = cg::Real<double>;
using Float = cg::Real<float>;

static_assert(std::is_trivial_v<Double> && std::is_trivial_v<cg::Int> &&
              std::is_trivial_v<cg::Bool>);

// The usual arithmetic conversions.
static_assert(std::same_as<decltype(Float() * 2), Float>);
static_assert(std::same_as<decltype(Float() * 2.0), Double>);
static_assert(std::same_as<decltype(cg::Int() * 2.0F), Float>);
static_assert(std::same_as<decltype(cg::Int() + 1U), cg::Integer<unsigned>>);
static_assert(std::same_as<decltype(cg::Int() << 1L), cg::Int>);
static_assert(std::same_as<decltype(cg::Bool() + cg::Bool()), cg::Int>);
static_assert(std::same_as<decltype(cg::Bool() & true), cg::Bool>);
static_assert(std::same_as<decltype(pow(Float(), 2)), Double>);
static_assert(std::same_as<decltype(sqrt(Float())), Float>);
static_assert(std::same_as<decltype(cg::select(true, 1, 2.0)), double>);

// Nothing leaves a trace unseen.
static_assert(std::convertible_to<Double, Float> && std::convertible_to<cg::Int, Double>);
static_assert(!std::convertible_to<Double, double> && !std::convertible_to<cg::Int, int>);
static_assert(!std::convertible_to<Double, cg::Int> && std::convertible_to<cg::Bool, bool>);

namespace {
namespace user {

template <class T>
int trace(const T& /*matrix*/) {
  return 1;
}

template <class T>
int value(const T& /*option*/) {
  return 2;
}

}  // namespace user
}  // namespace

TEST_CASE("a user's own trace and value are not captured") {
  using user::trace, user::value;
  CHECK(trace(Double(1)) + value(Double(1)) == 3);
}

TEST_CASE_TEMPLATE("reals compute what plain ones do", T, float, double) {
  const auto compute = [](auto a, auto b) {
    using namespace std;
    auto c = a;
    c *= b;
    c -= 0.1;
    c /= 3;
    ++c;
    return std::vector<decltype(a)>{a + b,
                                    a - b,
                                    a * b,
                                    a / b,
                                    -a,
                                    c,
                                    fma(a, b, c),
                                    sqrt(abs(a)),
                                    exp(a),
                                    pow(abs(a), b),
                                    atan2(a, b),
                                    floor(a),
                                    fmod(a, b),
                                    max(a, b),
                                    T(1) * (a < b),
                                    T(1) * (a >= b),
                                    T(1) * isfinite(a / 0),
                                    T(1) * signbit(a),
                                    T(1) * isinf(b)};
  };
  const std::vector<T> values = test::random_values<T>(200, -5, 5);
  for (std::size_t at = 0; at < values.size(); at += 2) {
    std::vector<T> traced;
    for (const auto result : compute(cg::Real<T>(values[at]), cg::Real<T>(values[at + 1])))
      traced.push_back(cg::value(result));
    test::check_same(traced, compute(values[at], values[at + 1]));
  }
}

TEST_CASE_TEMPLATE("integers compute what plain ones do", T, int, unsigned, long long,
                   unsigned long) {
  const auto compute = [](auto a, auto b) {
    auto c = a;
    c %= 7;
    c |= b--;
    c ^= 5;
    return std::vector<decltype(a)>{a + b, a - b,  a * b,  a / 3, a % 3, ~a, -a,
                                    a & b, a >> 2, b << 3, c,     a < b, !a};
  };
  for (const int a : {-100, -7, 0, 1, 13}) {
    std::vector<T> traced;
    for (const auto result : compute(cg::Integer<T>(a), cg::Integer<T>(9)))
      traced.push_back(cg::value(result));
    CHECK(traced == compute(static_cast<T>(a), T(9)));
  }
}

TEST_CASE("what C++ leaves undefined is defined") {
  CHECK(cg::value(cg::Int(INT32_MAX) + 1) == INT32_MIN);
  CHECK(cg::value(cg::Int(INT32_MIN) / -1) == INT32_MIN);
  CHECK(cg::value(cg::Int(1) << 33) == 2);
  CHECK(static_cast<int>(Double(1e30)) == INT32_MAX);
  CHECK(static_cast<unsigned>(Double(-3)) == 0);
  CHECK(static_cast<long>(Double(test::nan)) == 0);

  const cg::Int undefined = cg::Int(1) / 0;
  CHECK(cg::value(cg::select(cg::Bool(false), undefined, 4)) == 4);
  CHECK_THROWS_WITH_AS(cg::value(undefined * 0.5),
                       "the result of an integer division by zero was used", cg::Error);
}

TEST_CASE("zeroed memory is the constant 0") {
  Double zeroed = 5;
  std::memset(static_cast<void*>(&zeroed), 0, sizeof zeroed);
  CHECK(cg::value(zeroed + 2) == 2);
}

TEST_CASE("traced values sort, print and have limits") {
  std::vector<Double> values{3, 1, 2};
  std::sort(values.begin(), values.end());  // NOLINT(modernize-use-ranges)
  std::ostringstream text;
  text << values[0] << ' ' << values[2] / 2 << ' ' << cg::Int(4) << ' ' << (values[0] < 2);
  CHECK(text.str() == "1 1.5 4 1");
  CHECK(cg::value(std::numeric_limits<Float>::epsilon()) == std::numeric_limits<float>::epsilon());
  CHECK(std::numeric_limits<cg::Int>::digits == 31);
}
