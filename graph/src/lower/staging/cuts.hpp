// Ways to cut a graph into levels, such that no value goes from a level to an earlier one.
#pragma once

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
  /// judged by kind, a hash of the operations at and around them, and such a loop is cut cleanly.
  LargeArray<std::uint16_t> kinds_;
  std::vector<Spans> spans_by_kind_;  ///< Of the edges that are no chain's total.
};

/// The cut at every edge. Any graph then has no more shapes of thread than kinds of operation.
Levels cut_everywhere(const GraphData& graph, const Fates& fates);

}  // namespace codegraph::detail
