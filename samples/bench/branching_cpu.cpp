#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "branching_work.hpp"
#include "sections.hpp"

namespace bench {
namespace {

void learn_on_one_core(Results& results, Branching work) {
  BranchingProblem problem(work, std::size_t{1} << 20U);
  results.begin(problem.name + ", 2^20, one thread");
  std::vector<double> out(problem.count * problem.outputs);
  const auto call = [&](const cg::Function& f) -> Action {
    return [&, f] { f.batch(problem.count, problem.table, problem.in, out); };
  };
  const cg::Function fast = problem.jit({.backend = "serial", .math = cg::Math::fast});
  measure_learning(results, problem, fast, [] {}, call(fast));

  std::vector<Action> actions{[&] {
                                serial_solver(work)(problem.table.data(), problem.in.data(),
                                                    out.data(), problem.count);
                              },
                              call(fast), call(problem.jit({.backend = "serial"}))};
  if (work == Branching::interpolate)
    actions.push_back(call(problem.jit({.backend = "serial", .math = cg::Math::fast}, true)));
  for (const Action& action : actions) {
    std::ranges::fill(out, NAN);
    action();
    problem.check("one of the ways", out);
  }
  const std::vector<double> times = race(actions, 11);
  results.add_time("serial, -O3 -march=native", times[0]);
  results.add_time("codegraph, fast", times[1]);
  results.add_time("codegraph, exact", times[2]);
  if (work == Branching::interpolate) {
    results.add_time("codegraph, fast, with gather", times[3]);
    results.add("that over serial", times[3] / times[0], "times", {.at_most = 1.1});
  } else {
    results.add("speed-up of fast", times[0] / times[1], "times", {.at_least = 2});
  }
}

void step_with_odeint(Results& results) {
  constexpr std::size_t count = 6144;
  results.begin("Odeint's RK4 on Lorenz, 6,144 x 1,000 steps, planar, one thread");
  const std::vector<double> before = random_values<double>(3 * count);
  std::vector<double> states;
  std::vector<Action> actions;
  for (const cg::Graph& graph :
       {trace_lorenz(), trace_odeint_lorenz(false), trace_odeint_lorenz(true)}) {
    const cg::Function f = cg::compile(graph, {.backend = "serial", .math = cg::Math::fast});
    states = before;
    actions.emplace_back([&, f] { f.batch(count, cg::planar(states), lorenz_dt); })();
    check_lorenz("codegraph", before, states, true);
  }
  compare_steppers(results, race(actions, 11));
}

void sort_on_the_host(Results& results) {
  constexpr std::size_t count = std::size_t{1} << 17U;
  results.begin("std::sort of 25 values, which cannot be learned, 2^17");
  const auto body = [](auto x, auto y) {
    std::sort(y.begin(), std::ranges::copy(x, y.begin()).out);
  };
  const std::vector<double> in = random_values<double>(count * sorted_values);
  std::vector<double> expected(in.size());
  std::vector<double> out(in.size());
  std::vector<Action> actions{
      [&] { sort_serially(in.data(), expected.data(), count); },
      [&] {
        std::array<cg::Real<double>, sorted_values> x;
        std::array<cg::Real<double>, sorted_values> y;
        for (std::size_t at = 0; at < in.size(); at += sorted_values) {
          std::copy_n(&in[at], sorted_values, x.begin());
          body(std::span<const cg::Real<double>>(x), std::span<cg::Real<double>>(y));
          std::ranges::transform(y, &out[at], [](const auto& value) { return cg::peek(value); });
        }
      }};
  actions.front()();
  for (const char* backend : {"serial", "openmp"}) {
    const cg::Function f =
        cg::jit({.backend = backend}, body, cg::in("x", std::span(in).first(sorted_values)),
                cg::out("y", std::vector<double>(sorted_values)));
    std::ranges::fill(out, NAN);
    const double first = seconds(actions.emplace_back([&, f] { f.batch(count, in, out); }));
    if (out != expected) throw std::runtime_error("the sort is wrong");
    if (actions.size() == 3) results.add_time("the first batch, with giving up", first);
  }
  const std::vector<double> times = race(actions, 7);
  results.add_time("on double", times[0]);
  results.add_time("on traced types, outside a trace", times[1]);
  results.add_time("jit, one thread", times[2]);
  results.add_time("jit, all threads", times[3]);
  results.add("one thread over traced types", times[2] / times[1], "times", {.at_most = 1.2});
}

}  // namespace

void measure_branching_cpu(Results& results) {
  for (const Branching work : all_branching) learn_on_one_core(results, work);
  step_with_odeint(results);
  sort_on_the_host(results);
}

}  // namespace bench
