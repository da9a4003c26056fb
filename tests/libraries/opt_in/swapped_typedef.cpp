// A program in the manner of C, of which only a typedef was changed.
#include <codegraph/std_math.hpp>
// The program's own headers come after that one.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "support/support.hpp"

// NOLINTBEGIN(modernize-use-using, modernize-use-auto, bugprone-undefined-memory-manipulation)
#define SHALLOW_WATER                                                                     \
  void advance(real* height, int cells, int steps) {                                      \
    real* flow = static_cast<real*>(std::calloc(cells + 1, sizeof(real)));                \
    real* old = static_cast<real*>(std::malloc(cells * sizeof(real)));                    \
    for (int step = 0; step < steps; ++step) {                                            \
      std::memcpy(old, height, cells * sizeof(real));                                     \
      for (int i = 1; i < cells; ++i) {                                                   \
        const real depth = std::max(std::min(old[i - 1], old[i]), 0.01);                  \
        flow[i] += 0.1 * std::sqrt(9.81 * depth) * (old[i - 1] - old[i]);                 \
        flow[i] = std::clamp(flow[i], -depth, depth) / (1 + std::abs(flow[i]));           \
      }                                                                                   \
      for (int i = 0; i < cells; ++i) height[i] = old[i] + 0.1 * (flow[i] - flow[i + 1]); \
    }                                                                                     \
    std::free(old);                                                                       \
    std::free(flow);                                                                      \
  }

namespace original {
namespace {
typedef double real;
SHALLOW_WATER
}  // namespace
}  // namespace original

namespace swapped {
namespace {
typedef cg::Real<double> real;
SHALLOW_WATER
}  // namespace
}  // namespace swapped
// NOLINTEND(modernize-use-using, modernize-use-auto, bugprone-undefined-memory-manipulation)

TEST_CASE("a program that only swaps a typedef, and allocates with calloc, traces with no guard") {
  constexpr int cells = 400;
  std::vector<double> height = test::random_values(cells, 0, 2);
  const cg::Function f = test::build([](auto h) { swapped::advance(h.data(), cells, 10); },
                                     cg::inout("height", std::vector<double>(cells, 1)));
  std::vector<double> expected = height;
  original::advance(expected.data(), cells, 10);
  f(height);
  test::check_same(height, expected);
  CHECK(f.report().branches.empty());
  CHECK(f.report().parallelism > 50);
}

TEST_CASE("qualified names take traced values, and still take plain ones") {
  const cg::Real<double> x = 2.25;
  CHECK(cg::peek(std::pow(x, 2) + std::ldexp(x, 1) + std::max({x, -x, x - 1}) +
                 std::hypot(x, 0, 0)) == 14.0625);
  CHECK(cg::peek(std::isfinite(x) & !std::signbit(x)));
  CHECK(cg::peek(std::min<cg::Real<double>>(x, 1)) == 1);
  CHECK(std::sqrt(2.25) + std::max(1, 2) + std::abs(-1) == 4.5);

  constexpr cg::Real<double> third = -cg::Real<double>(1) / 3 + 1;
  static_assert(cg::peek(third) == -1.0 / 3 + 1);
  CHECK(cg::peek(std::clamp(x, 0.0, 1.0)) == 1);

  cg::Real<float> read;
  std::istringstream("0.5") >> read;
  CHECK(cg::peek(read) == 0.5F);
}
