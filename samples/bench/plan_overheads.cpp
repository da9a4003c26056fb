// What it costs a short call to follow a plan.
#include <cmath>

#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

void measure_look_up(Results& results) {
  constexpr std::size_t calls = 100'000;
  cg::Plan plan;
  for (std::size_t first = 1; first < std::size_t{1} << 32U; first *= 4)
    plan.add(first, 4 * first - 1, "serial");
  std::vector<std::size_t> sizes;
  for (const double exponent : random_values<double>(calls))
    sizes.push_back(static_cast<std::size_t>(std::exp2(20 * (exponent - 0.5))));
  volatile std::size_t found = 0;
  const Action look_up = [&] {
    for (const std::size_t size : sizes) found = plan.at(size).first;
  };

  std::array<double, 1> x{1};
  const auto calls_of = [&](const cg::Options& options, const cg::Plan& followed) -> Action {
    const cg::Function function = cg::jit(options, [](auto y) { y[0] = -y[0]; }, cg::inout("x", x));
    function.set_plan(followed);
    return [&x, function] {
      for (std::size_t call = 0; call < calls; ++call) function(x);
    };
  };
  const std::vector<double> times = race(
      {look_up, calls_of({.backend = "serial"}, {}), calls_of({}, plan), calls_of({}, {})}, 15);
  results.begin("A plan of 16 entries");
  results.add("a look-up, at random sizes", 1e9 * times[0] / calls, "ns", {.at_most = 50});
  results.add("a call with the back end named", 1e9 * times[1] / calls, "ns");
  results.add("what following the plan adds", 1e9 * (times[2] - times[1]) / calls, "ns",
              {.at_most = 50});
  results.add("what auto adds", 1e9 * (times[3] - times[1]) / calls, "ns", {.at_most = 50});
}

/// As in a program that calls two functions in a loop.
void measure_mixed_threads(Results& results) {
  const int cores = count_cores();
  if (cores < 4) return;
  constexpr std::size_t count = 4096;
  constexpr int calls = 500;
  std::vector<float> x(count, 1);
  const auto with = [&](int threads) -> Action {
    const cg::Function negate =
        cg::jit([](auto y) { y[0] = -y[0]; }, cg::inout("x", std::span(x).first(1)));
    negate.set_plan(cg::Plan().add(1, cg::Plan::unbounded, "openmp", {.threads = threads}));
    return [&x, negate] { negate.batch(count, x); };
  };
  const Action few = with(2);
  const Action all = with(cores);
  const auto repeated = [](const std::vector<Action>& actions) -> Action {
    return [actions] {
      for (int call = 0; call < calls; ++call) {
        for (const Action& action : actions) action();
      }
    };
  };
  const std::vector<double> times =
      race({repeated({few, all}), repeated({few}), repeated({all})}, 7);
  results.begin("A short call on 2 threads and one on all");
  results.add_time("in turns", times[0] / calls);
  results.add_time("each in a loop of its own", (times[1] + times[2]) / calls);
}

}  // namespace

void measure_plan_overheads(Results& results) {
  measure_look_up(results);
  measure_mixed_threads(results);
}

}  // namespace bench
