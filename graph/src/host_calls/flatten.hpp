// A kernel cannot wait for the host in the middle of a loop or a branch, so those that have
// requests in them must go. A tile of instances takes every side, and every trip, together.
#pragma once

#include <optional>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// Nodes that run from first to last.
struct FlatStretch {
  std::size_t end = 0;

  /// Variables, and the values that they all take as it ends.
  std::vector<std::pair<Ref, Ref>> changes;

  /// If it ends a loop: the loop's first stretch, and whether an instance has another trip.
  std::optional<std::size_t> repeats_from;
  Ref again;
};

/// No region of its graph has a request. One that had is now conditions on its requests, and
/// choices of its results. A loop's *variables* are each a `carry` with no operand, and an instance
/// that has left the loop keeps its values while others go on.
struct FlatGraph {
  GraphData graph;
  std::vector<FlatStretch> stretches;

  bool is_variable(std::size_t node) const {
    return graph.operations[node].op() == Op::carry && graph.operands[node][0].is_none();
  }
};

/// The graph must be safeguarded.
FlatGraph flatten_requests(const GraphData& graph);

}  // namespace codegraph::detail
