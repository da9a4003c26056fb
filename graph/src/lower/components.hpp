#pragma once

#include <boost/pending/disjoint_sets.hpp>

#include "lower/simplify.hpp"

namespace codegraph::detail {

/// The connected components of a graph's kept nodes. Inputs and constants connect nothing.
class Components {
 public:
  /// With `stages`, one for each node, nor does an edge from one stage to another.
  Components(const GraphData& graph, const Fates& fates,
             std::span<const std::uint32_t> stages = {});

  /// Those already known, from the root of each kept node.
  explicit Components(LargeArray<std::uint32_t> roots);

  Components(const Components&) = delete;
  Components& operator=(const Components&) = delete;

  /// The node that stands for this one's component.
  std::uint32_t root(std::uint32_t node) { return sets_.find_set(node); }

  bool is_in(std::uint32_t node, std::uint32_t of_root) {
    return parents_[node] == of_root || root(node) == of_root;
  }

  void join(std::uint32_t a, std::uint32_t b) { sets_.union_set(a, b); }

 private:
  LargeArray<std::uint8_t> ranks_;
  LargeArray<std::uint32_t> parents_;
  boost::disjoint_sets<std::uint8_t*, std::uint32_t*, boost::find_with_path_halving> sets_;
};

}  // namespace codegraph::detail
