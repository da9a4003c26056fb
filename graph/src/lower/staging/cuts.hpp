// Ways to cut a graph into levels, such that no value goes from a level to an earlier one.
#pragma once

#include <algorithm>
#include <vector>

#include "lower/staging/chains.hpp"

namespace codegraph::detail {

/// Which edges must go from one level to a later one.
struct Cut {
  /// Those that span more recorded operations than this. They lead from one loop to another.
  std::uint32_t longest_near = 0;

  /// Those from a value with several uses. That finds wavefronts, which no loop of the code is.
  bool at_shared_values = false;
};

/// A bit for each of a node's operands.
struct Edges {
  std::uint8_t is_far : 3 = 0;
  std::uint8_t is_cut : 3 = 0;
};

struct Levels {
  LargeArray<std::uint32_t> of_node;
  LargeArray<Edges> edges;
  std::uint32_t count = 0;
};

struct Edge {
  bool is_far;
  bool is_cut;
};

/// Each node goes as early as the cut allows. `judge(source, node, position)` gives each `Edge`.
template <class Judge>
Levels find_levels(const GraphData& graph, const Fates& fates, Judge judge) {
  Levels levels{LargeArray<std::uint32_t>(graph.size(), 0), LargeArray<Edges>(graph.size(), {})};
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (fates[node] != Fate::kept) continue;
    std::uint32_t level = 0;
    unsigned far_edges = 0;
    unsigned cut_edges = 0;
    for_each_kept_operand(graph, fates, node, [&](std::uint32_t source, std::size_t position) {
      const Edge edge = judge(source, node, position);
      far_edges |= (edge.is_far ? 1U : 0U) << position;
      cut_edges |= (edge.is_cut ? 1U : 0U) << position;
      level = std::max(level, levels.of_node[source] + (edge.is_cut ? 1 : 0));
    });
    levels.of_node[node] = level;
    levels.edges[node].is_far = far_edges & 7U;
    levels.edges[node].is_cut = cut_edges & 7U;
    levels.count = std::max(levels.count, level + 1);
  }
  return levels;
}

/// A node's operation and those of its operands, which mostly tell one line of a body from another.
Bits surroundings_of(const GraphData& graph, std::uint32_t node);

class Cutter {
 public:
  Cutter(const GraphData& graph, const Fates& fates, const LargeArray<Marks>& marks);

  /// The cuts worth trying, the most promising first.
  std::vector<Cut> candidates() const;

  /// Each node goes as early as the cut allows, unless a later node uses it soon after.
  Levels apply(Cut cut) const;

 private:
  /// How many edges have spans of each number of binary digits.
  using Spans = std::array<std::uint32_t, 32>;

  std::vector<bool> find_far_kinds(std::uint32_t longest_near) const;
  void sink(Levels& levels) const;

  const GraphData& graph_;
  const Fates& fates_;
  const LargeArray<Marks>& marks_;

  /// Where a loop turns back on the one before, a few of its far edges are short. So edges are
  /// judged by kind, which is the operations at and around them, and such a loop is cut cleanly.
  LargeArray<std::uint16_t> kinds_;
  std::vector<Spans> spans_by_kind_;  ///< Of the edges that are no chain's total.
};

/// The cut at every edge. Any graph then has no more shapes of thread than kinds of operation.
Levels cut_everywhere(const GraphData& graph, const Fates& fates);

}  // namespace codegraph::detail
