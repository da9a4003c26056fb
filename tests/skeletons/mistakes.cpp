// Compiled once with no MISTAKE, which must give no warning, and once with each that must not
// compile.
#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

int main() {
  cg::Vector<int> integers(2);
  cg::Matrix<float> reals(2, 2);
  const auto plus = [](auto a, auto b) { return a + b; };
#if MISTAKE == 1
  cg::Reduce{plus}(std::vector<short>());
#elif MISTAKE == 2
  std::array<bool, 4> truths{};
  cg::Map{plus}(truths, integers, integers);
#elif MISTAKE == 3
  cg::Reduce{plus}.rows(integers, reals);
#elif MISTAKE == 4
  cg::MapPairs{plus}(reals, cg::per_row(integers), integers);
#else
  cg::MapPairs{plus}(reals, integers, integers);
#endif
}
