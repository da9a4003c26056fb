#include "lower/components.hpp"

#include <boost/graph/graph_traits.hpp>
#include <boost/graph/incremental_components.hpp>
#include <boost/iterator/iterator_facade.hpp>

#include <numeric>
#include <utility>

namespace codegraph::detail {
namespace {

using NodePair = std::pair<std::uint32_t, std::uint32_t>;

/// Walks the uses of one kept node by another.
class EdgeIterator : public boost::iterator_facade<EdgeIterator, NodePair,
                                                   boost::forward_traversal_tag, NodePair> {
 public:
  EdgeIterator() = default;
  EdgeIterator(const GraphData& graph, const Fates& fates, const std::uint32_t* stages,
               std::size_t node)
      : operands_(graph.operands.data()),
        fates_(fates.data()),
        stages_(stages),
        size_(graph.size()),
        node_(node) {
    settle();
  }

 private:
  friend class boost::iterator_core_access;

  void settle() {
    for (; node_ < size_; ++node_, position_ = 0) {
      if (fates_[node_] != Fate::kept) continue;
      for (; position_ < 3; ++position_) {
        const Ref ref = operands_[node_][position_];
        if (!ref.is_node() || fates_[ref.index()] != Fate::kept) continue;
        if (stages_ == nullptr || stages_[ref.index()] == stages_[node_]) return;
      }
    }
  }

  void increment() {
    ++position_;
    settle();
  }

  bool equal(const EdgeIterator& other) const {
    return node_ == other.node_ && position_ == other.position_;
  }

  NodePair dereference() const {
    return {static_cast<std::uint32_t>(node_), operands_[node_][position_].index()};
  }

  const Operands* operands_ = nullptr;
  const Fate* fates_ = nullptr;
  const std::uint32_t* stages_ = nullptr;
  std::size_t size_ = 0;
  std::size_t node_ = 0;
  std::size_t position_ = 0;
};

/// The flat arrays as a Boost.Graph edge list. An `adjacency_list` would cost more than the trace.
struct GraphView {
  using vertex_descriptor = std::uint32_t;
  using edge_descriptor = NodePair;
  using edge_iterator = EdgeIterator;
  using directed_category = boost::undirected_tag;
  using edge_parallel_category = boost::allow_parallel_edge_tag;
  using traversal_category = boost::edge_list_graph_tag;

  const GraphData& graph;
  const Fates& fates;
  const std::uint32_t* stages;
};

std::pair<EdgeIterator, EdgeIterator> edges(const GraphView& view) {
  return {{view.graph, view.fates, view.stages, 0},
          {view.graph, view.fates, view.stages, view.graph.size()}};
}
std::uint32_t source(NodePair edge, const GraphView& /*view*/) { return edge.first; }
std::uint32_t target(NodePair edge, const GraphView& /*view*/) { return edge.second; }

}  // namespace

Components::Components(const GraphData& graph, const Fates& fates,
                       std::span<const std::uint32_t> stages)
    : ranks_(graph.size(), 0), parents_(graph.size()), sets_(ranks_.data(), parents_.data()) {
  std::iota(parents_.begin(), parents_.end(), 0U);
  GraphView view{graph, fates, stages.empty() ? nullptr : stages.data()};
  boost::incremental_components(view, sets_);
}

Components::Components(LargeArray<std::uint32_t> roots)
    : ranks_(roots.size(), 0), parents_(std::move(roots)), sets_(ranks_.data(), parents_.data()) {}

}  // namespace codegraph::detail
