// Serial code in, a parallel kernel out.
#include <iostream>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "workloads/dense.hpp"

namespace cg = codegraph;

int main() {
  constexpr std::size_t n = 64;
  std::vector<double> a(n * n, 1.5);
  std::vector<double> b(n * n, 2);
  std::vector<double> c(n * n);

  // The body gets spans of traced numbers, so the code that it calls must be a template.
  const auto body = [](auto x, auto y, auto z) {
    workloads::matmul(x.data(), y.data(), z.data(), n);
  };

  // The arrays give each argument's type and size, and the values to trace with.
  const cg::Function f = cg::jit(body, cg::in("a", a), cg::in("b", b), cg::out("c", c));

  // A call takes any values of the same sizes.
  a.assign(n * n, 0.25);
  f(a, b, c);

  std::cout << f.report() << "c[0] = " << c[0] << '\n';
  return c[0] == 0.5 * n ? 0 : 1;
}
