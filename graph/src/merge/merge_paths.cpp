#include <algorithm>

#include <codegraph/ir/paths.hpp>

#include "merge/front.hpp"

namespace codegraph::detail {
namespace {

/// Each try keeps out of loops the values that the last one could not carry.
constexpr int tries_with_loops = 4;

void write_steps(Front& front, bool with_loops) {
  while (!front.waiting.empty()) {
    front.draft.spend(front.waiting.size());
    const Arrival leader = std::ranges::max(
        front.waiting, {}, [&](const Arrival& one) { return front.outline.priority(one.segment); });
    if (const std::optional<Cycle> cycle =
            with_loops ? front.outline.find_cycle(leader.segment) : std::nullopt) {
      write_loop(front, *cycle);
    } else {
      write_block(front, leader);
    }
  }
}

GraphData write_outputs(Front& front) {
  const GraphData& nodes = front.tree.nodes();
  std::vector<Argument> arguments = nodes.arguments;
  std::vector<LargeArray<Ref>> outputs = nodes.outputs;
  std::vector<Decisions::Entry> entries;
  std::size_t number = 0;
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    for (std::size_t element = 0; element < outputs[at].size(); ++element, ++number) {
      const Ref before = nodes.input(at, element);
      std::size_t kept = 0;
      entries.clear();
      for (const auto [segment, where, step] : front.finished) {
        const Ref ref = front.segment(segment).outputs[number];
        kept += ref.is_none() ? 1 : 0;
        entries.push_back(
            {where, front.decisions.leaf(ref.is_none() ? before : front.value_of(ref, segment))});
      }
      if (kept == entries.size()) continue;
      if (kept > 0) arguments[at].role = Role::inout;
      outputs[at][element] = front.decisions.choose(arguments[at].type, entries);
    }
  }
  return std::move(front.draft).finish(std::move(arguments), std::move(outputs));
}

}  // namespace

std::optional<GraphData> merge_paths(const PathTree& tree, std::span<const SegmentId> paths,
                                     std::size_t most_operations) {
  const StandardArithmetic arithmetic;
  Outline outline(tree, paths);
  try {
    for (int tries = 0;; ++tries) {
      Front front(tree, outline, most_operations);
      write_steps(front, tries < tries_with_loops);
      GraphData graph = write_outputs(front);
      if (front.is_spoiled) continue;
      if (graph.size() > most_operations) return std::nullopt;
      verify_traced(graph);
      return graph;
    }
  } catch (const OverBudget&) {
    return std::nullopt;
  }
}

}  // namespace codegraph::detail
