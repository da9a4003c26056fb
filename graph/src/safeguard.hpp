#pragma once

#include <optional>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// A fault fails an instance only if it reaches an output or a guard, and so not from the side of a
/// `select` that was not chosen. And a loop need only end for an instance that has passed the
/// guards before it. Kernels know neither. So this gives a graph that computes whether each
/// affected value is defined, guards that where it counts, and enters no loop and makes no
/// request after a guard has failed; or none, if the graph needs nothing of that.
std::optional<GraphData> safeguard(const GraphData& graph);

/// The same for a path that is to be merged with others, which sees to its loops. Outputs are
/// guarded last, so that paths that begin alike still do.
std::optional<GraphData> safeguard_path(const GraphData& graph);

}  // namespace codegraph::detail
