#pragma once

#include <optional>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// An integer division by zero fails an instance only if its result reaches an output or a guard,
/// and so not from the side of a `select` that was not chosen. If a graph can divide by zero, this
/// gives one that computes whether each affected value is defined, and guards that where it counts.
std::optional<GraphData> guard_divisions(const GraphData& graph);

}  // namespace codegraph::detail
