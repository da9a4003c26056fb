#pragma once

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// Throws `Error` if loops and branches nest too deeply. Passes recurse as deep as they do, and
/// clang takes no more than 256 brackets.
void check_nesting(const GraphData& graph);

}  // namespace codegraph::detail
