#include "lower/check_nesting.hpp"

#include <fmt/format.h>

#include <codegraph/error.hpp>

namespace codegraph::detail {

void check_nesting(const GraphData& graph) {
  constexpr int deepest = 200;
  int depth = 0;
  for (const Operation operation : graph.operations) {
    if (!operation.is_mark()) continue;
    depth += int{operation.opens_a_region()} - int{operation.op() == Op::end};
    if (depth > deepest)
      throw Error(fmt::format("loops and branches nest more than {} deep", deepest));
  }
}

}  // namespace codegraph::detail
