#pragma once

#include "lower/components.hpp"

namespace codegraph::detail {

/// Lists, one after another, of the things that belong to each thread.
template <class T>
struct ByThread {
  LargeArray<std::uint32_t> starts;  ///< One more than there are threads.
  LargeArray<T> items;

  std::span<const T> of(std::size_t thread) const {
    return {items.data() + starts[thread], items.data() + starts[thread + 1]};
  }
};

/// Nodes that were recorded one after another.
struct NodeRun {
  std::uint32_t begin;
  std::uint32_t end;
};

/// The threads of a graph, in the order of their first operations. An output that is no kept
/// node's value gets a thread that only copies it; those come last.
struct Threads {
  ByThread<NodeRun> nodes;          ///< In recorded order.
  ByThread<std::uint32_t> outputs;  ///< Elements, numbered as inputs are.

  /// A word for each node, for the next pass to use. Fresh memory is much of the cost of lowering.
  LargeArray<std::uint32_t> scratch;

  std::size_t size() const { return nodes.starts.size() - 1; }

  /// Of one thread.
  std::size_t count_nodes(std::size_t thread) const;
};

Threads find_threads(const GraphData& graph, const Fates& fates, Components& components);

}  // namespace codegraph::detail
