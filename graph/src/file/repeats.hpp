// A trace is mostly loops, and so mostly *repeats*: stretches in which each node has the operation
// of the node one period before, and operands that have moved on as far again as they had in the
// period before that. A file stores a repeat as its period and its length.
#pragma once

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

struct NodeRepeat {
  std::size_t period = 0;
  std::size_t length = 0;
};

/// So that a small file cannot stand for a vast graph, and the search stays in the cache.
inline constexpr std::size_t longest_repeat = 32'768;

/// The operand that comes after these two.
constexpr Ref extrapolate(Ref first, Ref second) {
  return Ref::from_word(2 * second.word() - first.word());
}

class RepeatFinder {
 public:
  explicit RepeatFinder(const GraphData& graph);

  /// One that starts at this node, or one of length 0. Nodes are asked about in order.
  NodeRepeat find(std::size_t node) { return node < resume_ ? NodeRepeat() : search(node); }

 private:
  NodeRepeat search(std::size_t node);
  std::size_t length_of(std::size_t node, std::size_t period) const;
  std::size_t hash_at(std::size_t node) const;

  const GraphData& graph_;
  std::vector<std::uint32_t> last_seen_;  ///< By the hash of a few nodes' form.
  std::array<std::size_t, 4> periods_{};  ///< The latest first.
  std::size_t misses_ = 0;
  std::size_t resume_ = 0;
};

/// Sets the nodes of a repeat, which has at least two periods before it.
void expand(GraphData& graph, std::size_t start, NodeRepeat repeat);

}  // namespace codegraph::detail
