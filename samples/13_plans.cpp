// Say where each size runs, let the tuner find out, or ask what a GPU would give.
#include <iostream>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "workloads/instances.hpp"

namespace cg = codegraph;

int main() try {
  std::vector<double> state{1, 1, 1};
  const cg::Function f = cg::jit([](auto u, auto dt) { workloads::lorenz(u.data(), dt, 100); },
                                 cg::inout("state", state), cg::param("dt", 0.01));
  std::cout << "With no plan, the cost model chooses:\n" << f.plan();

  cg::Plan plan;
  plan.add(1, 50, "serial");
  plan.add(51, cg::Plan::unbounded, "openmp", {.threads = 2});
  f.set_plan(plan);
  std::vector<double> states(3000, 1);
  f.batch(1000, states, 0.01);
  std::cout << "\nBy a plan of our own, 1000 instances ran on " << f.report().backend << ".\n";

  // It works on copies of the sample. With `keep`, later runs of this program would follow it.
  const cg::Tuning tuning =
      cg::tune(f, {.largest = 1000, .seconds = 5, .backends = {"serial", "openmp"}, .keep = false},
               1, state, 0.01);
  std::cout << "\nThe tuner's plan:\n" << tuning;

  std::cout << '\n' << cg::advise(f, {.count = 1'000'000, .profile = cg::Profile::shipped("h100")});

  workloads::lorenz(state.data(), 0.01, 100);
  return states.back() == state.back() && f.plan() == tuning.plan ? 0 : 1;
} catch (const cg::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
