#include "lower/staging/regions.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

/// Where the outermost region that begins at a node ends, with its results.
std::uint32_t end_of_region(const GraphData& graph, std::uint32_t node) {
  for (int depth = 0;; ++node) {
    if (graph.operations[node].opens_a_region()) ++depth;
    if (graph.operations[node].op() == Op::end && --depth == 0) break;
  }
  ++node;
  while (node < graph.size() && graph.operations[node].op() == Op::result) ++node;
  return node;
}

}  // namespace

void join_regions(const GraphData& graph, const Fates& fates, Staging& staging) {
  if (staging.stage_of.empty() || std::ranges::none_of(graph.operations, &Operation::is_mark))
    return;
  LargeArray<std::uint32_t>& stage_of = staging.stage_of;
  for (std::uint32_t begin = 0, end = 0; begin < graph.size(); begin = end) {
    end = graph.operations[begin].is_mark() ? end_of_region(graph, begin) : begin + 1;
    std::uint32_t stage = 0;
    for (std::uint32_t node = begin; node < end; ++node) {
      if (fates[node] != Fate::kept) continue;
      stage = std::max(stage, stage_of[node]);
      for_each_kept_operand(graph, fates, node, [&](std::uint32_t source, std::size_t) {
        stage = std::max(stage, stage_of[source]);
      });
    }
    std::fill(&stage_of[begin], stage_of.data() + end, stage);
  }
  staging.roots = {};
}

}  // namespace codegraph::detail
