// Skeletons take plain lambdas, and serve every size. This is the dot product of the SkePU paper,
// a running sum, and maps that are fused into one kernel.
#include <iostream>

#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

int main() {
  const cg::Vector<double> v0(1000, 2);
  const cg::Vector<double> v1(1000, 2);
  const auto plus = [](auto a, auto b) { return a + b; };

  const cg::MapReduce dot([](auto a, auto b) { return a * b; }, plus);
  const double product = dot(v0, v1);
  std::cout << "dot product: " << product << '\n';

  cg::Vector<double> sums(v0.size());
  const cg::Scan prefix(plus);
  prefix(sums, v0);
  std::cout << "running sums: " << sums[0] << ", " << sums[1] << ", ..., " << sums.back() << '\n';

  // A number is an argument, so it may change with no new trace. A branch is just a branch.
  const cg::Map excess([](auto x, auto limit) { return x > limit ? x - limit : x * 0; });
  const cg::Map square([](auto x) { return x * x; });
  const auto squared_excess = excess.then(square).then(cg::Reduce(plus));
  const double total = squared_excess(sums, 1996.0);
  std::cout << "squared excess over 1996: " << total << "\n\n" << squared_excess.report();

  return product == 4000 && sums.back() == 2000 && total == 20 ? 0 : 1;
}
