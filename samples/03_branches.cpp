// A trace follows one path. Each branch that it took is checked on every run.
#include <iostream>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

int main() {
  const auto with_if = [](auto x, auto y) { y[0] = x[0] > 0 ? x[0] : -2 * x[0]; };
  const auto with_select = [](auto x, auto y) { y[0] = cg::select(x[0] > 0, x[0], -2 * x[0]); };
  const std::vector<double> example{1};
  const std::vector<double> x{4, -3, 5};
  const std::vector<double> expected{4, 6, 5};
  std::vector<double> y(3);

  // `compile` refuses an instance that takes another path, and completes the rest.
  try {
    cg::compile(cg::trace(with_if, cg::in("x", example), cg::out("y", example))).batch(3, x, y);
    return 1;
  } catch (const cg::GuardError& error) {
    std::cout << error.what() << "\n\n";
  }

  // `jit` traces that instance too, and compiles both paths into one kernel.
  const cg::Function learner = cg::jit(with_if, cg::in("x", example), cg::out("y", example));
  learner.batch(3, x, y);
  std::cout << learner.report() << "\nWhat it learned:\n" << learner.graph() << '\n';
  if (y != expected || learner.report().host_instances > 0) return 1;

  // `select` records the choice itself, so there is nothing to learn.
  y.assign(3, 0);
  cg::compile(cg::trace(with_select, cg::in("x", example), cg::out("y", example))).batch(3, x, y);
  return y == expected ? 0 : 1;
}
