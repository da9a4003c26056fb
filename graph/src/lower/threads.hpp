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
  ByThread<NodeRun> nodes;              ///< In recorded order.
  ByThread<std::uint32_t> outputs;      ///< Elements, numbered as inputs are.
  LargeArray<std::uint32_t> positions;  ///< Of each kept node within its thread.

  std::size_t size() const { return nodes.starts.size() - 1; }
};

Threads find_threads(const GraphData& graph, const Fates& fates, Components& components);

}  // namespace codegraph::detail
