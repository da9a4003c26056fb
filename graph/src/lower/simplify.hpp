// What becomes of each node. There is no global merging of equal nodes here: it would join threads
// that are independent. `KernelBuilder` merges and folds within each kernel instead.
#pragma once

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

enum class Fate : std::uint8_t {
  dead,     ///< No output and no guard depends on it.
  kept,     ///< Part of a thread.
  uniform,  ///< Depends on scalar parameters alone; `hoist` makes it kept or hoisted.
  hoisted   ///< Computed once a call, before the threads.
};

using Fates = LargeArray<Fate>;

/// Calls `visit(source, position)` on each operand of a node that is itself a kept node.
template <class Visit>
void for_each_kept_operand(const GraphData& graph, const Fates& fates, std::uint32_t node,
                           Visit visit) {
  for (std::size_t position = 0; position < 3; ++position) {
    const Ref ref = graph.operands[node][position];
    if (ref.is_node() && fates[ref.index()] == Fate::kept) visit(ref.index(), position);
  }
}

/// Marks each node dead or kept.
Fates find_live(const GraphData& graph);

/// Marks the kept nodes that are uniform, and returns whether there are any.
bool find_uniform(const GraphData& graph, Fates& fates);

/// For each constant, the first that has the same bits.
LargeArray<std::uint32_t> number_constants(const GraphData& graph);

}  // namespace codegraph::detail
