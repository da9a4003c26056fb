// What it takes `jit` to learn code with branches, and what is left when it cannot.
#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "branching_work.hpp"
#include "sections.hpp"

namespace bench {
namespace {

void learn(Results& results, Branching work, const std::string& backend) {
  BranchingProblem problem(work, std::size_t{1} << (backend == "cuda" ? 24U : 20U));
  results.begin(name_of(work) + ", " + spell_count(problem.count) + ", learned on " + backend);
  const cg::Function f = problem.jit({.backend = backend, .math = cg::Math::fast});
  cg::Vector<double> out(problem.count * problem.outputs);
  const auto run = [&] {
    const cg::Vector<double> in(problem.in);
    in.send_to(backend);
    const double time = seconds([&] { f.batch(problem.count, problem.table, in, out); });
    problem.check(backend, out.to_host());
    return time;
  };
  results.add_time("the first batch, with learning", run(), {.at_most = 5});
  const cg::Report learned = f.report();
  results.add("paths", static_cast<double>(learned.paths), "");
  results.add("recompilations", static_cast<double>(learned.recompilations), "");

  // The call may learn more, which must not count as having known it.
  problem.draw();
  run();
  std::size_t failed = 0;
  for (const cg::Branch& branch : f.report().branches) failed += branch.failures;
  for (const cg::Branch& branch : learned.branches) failed -= branch.failures;
  results.add("instances of a second batch that fail a guard", static_cast<double>(failed), "",
              {.at_most = 1e-3 * static_cast<double>(problem.count)});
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

void measure_learning(Results& results, const std::string& backend) {
  for (const Branching work : all_branching) learn(results, work, backend);
  if (backend != "cuda") sort_on_the_host(results);
}

}  // namespace bench
