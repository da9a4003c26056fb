#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include <codegraph/ir/paths.hpp>

#include "safeguard.hpp"

namespace codegraph::detail {

/// Follows one trace down the tree, and hangs the rest of it where the tree ends.
class PathTree::Insertion {
 public:
  Insertion(PathTree& tree, const GraphData& trace)
      : tree_(tree), trace_(trace), moved_(trace.size()) {}

  std::optional<SegmentId> run() {
    SegmentId segment{};
    bool is_new = tree_.segments_.size() == 0;
    if (is_new) tree_.segments_.add({});
    for (std::uint32_t begin = 0;;) {
      std::uint32_t end = begin;
      while (end < trace_.size() && trace_.operations[end].op() != Op::guard) ++end;
      if (is_new) {
        fill(tree_.segments_[segment], begin, end);
      } else if (!matches(tree_.segments_[segment], begin, end)) {
        return std::nullopt;
      }
      if (end == trace_.size()) return segment;

      const Bits outcome = trace_.constants[trace_.operands[end][1].index()];
      const auto [child, is_unseen] = tree_.segments_[segment].children.try_emplace(
          outcome, static_cast<SegmentId>(tree_.segments_.size()));
      const SegmentId parent = std::exchange(segment, child->second);
      is_new = is_unseen;
      if (is_new) tree_.segments_.add({parent});
      begin = end + 1;
    }
  }

 private:
  void fill(Segment& segment, std::uint32_t begin, std::uint32_t end) {
    GraphData& nodes = tree_.nodes_;
    segment.begin = static_cast<std::uint32_t>(nodes.size());
    for (std::uint32_t node = begin; node < end; ++node) {
      const auto operand = [&](int position) {
        const std::optional<Ref> entry = move_entry(node, position);
        return entry ? *entry : move(trace_.operands[node][position]);
      };
      moved_[node] = nodes.add_node(trace_.operations[node], {operand(0), operand(1), operand(2)});
    }
    segment.end = static_cast<std::uint32_t>(nodes.size());
    if (end < trace_.size()) {
      segment.decider = move(trace_.operands[end][0]);
      segment.type = trace_.operations[end].operands();
      segment.site = move(trace_.sites[trace_.constants[trace_.operands[end][2].index()]]);
      return;
    }
    for (const Ref ref : trace_.outputs | std::views::join) segment.outputs.push_back(move(ref));
    tree_.outputs_ += segment.outputs.size();
  }

  bool matches(const Segment& segment, std::uint32_t begin, std::uint32_t end) {
    const GraphData& nodes = tree_.nodes_;
    const auto is_same = [&](Ref ours, Ref theirs) {
      if (ours.kind() != Ref::Kind::constant) return move(ours) == theirs;
      return theirs.kind() == ours.kind() &&
             nodes.constants[theirs.index()] == trace_.constants[ours.index()];
    };
    if (end - begin != segment.end - segment.begin || segment.is_last() != (end == trace_.size()))
      return false;
    for (std::uint32_t node = begin, known = segment.begin; node < end; ++node, ++known) {
      if (trace_.operations[node] != nodes.operations[known]) return false;
      for (int position = 0; position < 3; ++position) {
        const Ref theirs = nodes.operands[known][position];
        const std::optional<Ref> entry = move_entry(node, position);
        if (entry ? *entry != theirs : !is_same(trace_.operands[node][position], theirs))
          return false;
      }
      moved_[node] = {Ref::Kind::node, known};
    }
    if (!segment.is_last()) return is_same(trace_.operands[end][0], segment.decider);
    return std::ranges::equal(trace_.outputs | std::views::join, segment.outputs, is_same);
  }

  Ref move(Ref ref) {
    if (ref.is_node()) return moved_[ref.index()];
    return ref.kind() == Ref::Kind::constant ? constant(trace_.constants[ref.index()]) : ref;
  }

  std::uint32_t move(const GuardSite& site) {
    std::vector<GuardSite>& sites = tree_.nodes_.sites;
    const auto at = static_cast<std::uint32_t>(std::ranges::find(sites, site) - sites.begin());
    if (at == sites.size()) sites.push_back(site);
    return at;
  }

  /// If an operand is a place in one of the trace's lists: that in the tree's.
  std::optional<Ref> move_entry(std::uint32_t node, int position) {
    const Op op = trace_.operations[node].op();
    if (op == Op::look_up && position == 0) return move_table(node);
    if (op != Op::call || position != 1) return std::nullopt;
    return constant(find_or_add(tree_.nodes_.functions, trace_.callee_of(node)));
  }

  Ref move_table(std::uint32_t look_up) {
    const Type type = trace_.operations[look_up].result();
    const Bits first = trace_.constants[trace_.operands[look_up][0].index()];
    const Bits last = trace_.constants[trace_.operands[look_up][2].index()];
    const auto [known, is_new] = tables_.try_emplace({type, first, last});
    if (is_new)
      known->second =
          constant(tree_.nodes_.tables.add(type, trace_.tables.of(type).subspan(first, last + 1)));
    return known->second;
  }

  Ref constant(Bits bits) {
    const auto [known, is_new] = tree_.constants_.try_emplace(bits);
    if (is_new) known->second = tree_.nodes_.add_constant(bits);
    return known->second;
  }

  PathTree& tree_;
  const GraphData& trace_;
  LargeArray<Ref> moved_;
  std::map<std::tuple<Type, Bits, Bits>, Ref> tables_;
};

PathTree::PathTree(std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) nodes_.add_argument(argument);
}

std::optional<SegmentId> PathTree::add(const GraphData& trace) {
  const std::optional<GraphData> safe = safeguard_path(trace);
  return Insertion(*this, safe ? *safe : trace).run();
}

}  // namespace codegraph::detail
