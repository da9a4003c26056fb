#include "merge/outline.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>

namespace codegraph::detail {
namespace {

constexpr std::size_t longest_cycle = 16;

/// Less than this is quicker unrolled.
constexpr int least_cost_of_a_loop = 64;

/// What no choice among operands can make up for.
std::array<std::uint32_t, 3> essence_of(const GraphData& nodes, std::uint32_t node) {
  const Operation operation = nodes.operations[node];
  const Operands& operands = nodes.operands[node];
  if (operation.is_fixed(0)) return {operation.code(), operands[0].word(), operands[2].word()};
  if (operation.is_fixed(1)) return {operation.code(), operands[1].word(), 0};
  return {operation.code(), operation.op() == Op::result ? node - operands[1].index() : 0, 0};
}

bool begins_a_request(const GraphData& nodes, std::uint32_t node) {
  const Op op = nodes.operations[node].op();
  return op != Op::reply && !nodes.operands[node][op == Op::pass ? 1 : 2].is_node();
}

std::uint32_t ending_of(const Segment& segment) {
  return static_cast<std::uint32_t>(segment.is_last() ? type_count
                                                      : static_cast<std::size_t>(segment.type));
}

}  // namespace

Outline::Outline(const PathTree& tree, std::span<const SegmentId> paths)
    : tree_(tree), facts_(tree.segments().size()), owners_(tree.nodes().size()) {
  const IdVector<SegmentId, Segment>& segments = tree.segments();
  IdVector<SegmentId, bool> is_kept(segments.size(), false);
  for (const SegmentId last : paths) {
    for (std::optional<SegmentId> id = last; id && !is_kept[*id]; id = segments[*id].parent)
      is_kept[*id] = true;
  }

  std::map<std::vector<std::uint32_t>, FormId> forms;
  const std::vector<SegmentId> ids = segments.ids();
  for (const SegmentId id : ids | std::views::reverse) {
    if (!is_kept[id]) continue;
    const Segment& segment = segments[id];
    std::vector<std::uint32_t> words{ending_of(segment)};
    for (std::uint32_t node = segment.begin; node < segment.end; ++node) {
      owners_[node] = id;
      std::ranges::copy(essence_of(tree.nodes(), node), std::back_inserter(words));
    }
    Facts& facts = facts_[id];
    facts.form =
        forms.try_emplace(std::move(words), static_cast<FormId>(forms.size())).first->second;
    facts.may_loop = !segment.is_last() && segment.type == Type::boolean;
    for (const auto& [outcome, child] : segment.children) {
      if (is_kept[child]) facts.children.emplace_back(outcome, child);
    }
    measure(id);
  }
}

void Outline::measure(SegmentId id) {
  Facts& facts = facts_[id];
  if (facts.children.empty()) return;
  const auto height = [&](const auto& child) { return facts_[child.second].height; };
  std::iter_swap(facts.children.begin(), std::ranges::max_element(facts.children, {}, height));
  facts.height = 1 + height(facts.children.front());

  bool recurs = false;
  const Facts* later = &facts;
  for (std::size_t step = 0; step < longest_cycle && !later->children.empty() && !recurs; ++step) {
    later = &facts_[later->children.front().second];
    recurs = later->form == facts.form;
  }
  for (const auto& [outcome, child] : facts.children)
    facts.rank = std::max(facts.rank, facts_[child].rank);
  if (!recurs) ++facts.rank;
}

std::optional<SegmentId> Outline::child(SegmentId id, Bits outcome) const {
  for (const auto& [seen, child] : children(id)) {
    if (seen == outcome) return child;
  }
  return std::nullopt;
}

std::vector<SegmentId> Outline::follow(const Cycle& cycle, SegmentId first) const {
  std::vector<SegmentId> run;
  for (std::optional<SegmentId> id = first; id;) {
    const auto [expected, outcome] = cycle[run.size() % cycle.size()];
    if (!facts_[*id].may_loop || form(*id) != expected) break;
    id = child(run.emplace_back(*id), outcome);
  }
  return run;
}

std::optional<Cycle> Outline::find_cycle(SegmentId first) {
  Cycle cycle;
  Cycle best;
  std::vector<SegmentId> longest;
  for (SegmentId id = first; cycle.size() < longest_cycle && facts_[id].may_loop;
       id = children(id).front().second) {
    cycle.emplace_back(form(id), children(id).front().first);
    if (!best.empty() && cycle.size() % best.size() == 0 && cycle.size() <= longest.size())
      continue;
    std::vector<SegmentId> run = follow(cycle, first);
    if (run.size() < 3 * cycle.size() || run.size() <= longest.size()) continue;
    longest = std::move(run);
    best = cycle;
  }
  if (best.empty()) return std::nullopt;

  // Trips that are always all made are better left to lowering, which may find them independent.
  const auto forks = [&](SegmentId id) { return children(id).size() > 1; };
  if (std::ranges::none_of(longest, forks)) {
    for (const SegmentId id : longest) keep_out_of_loops(id);
    return std::nullopt;
  }
  std::int64_t total = 0;
  for (const SegmentId id : longest)
    total += 1 + cost(id, tree_.segments()[id].end - tree_.segments()[id].begin);
  return total >= least_cost_of_a_loop ? std::optional(best) : std::nullopt;
}

int Outline::cost(SegmentId id, std::uint32_t operations) const {
  constexpr int plenty = 1'000'000;
  const std::uint32_t end = tree_.segments()[id].end;
  int total = 0;
  for (std::uint32_t node = end - operations; node < end && total < plenty; ++node) {
    total += info(tree_.nodes().operations[node].op()).cost;
  }
  return total;
}

std::uint32_t Outline::common_end(SegmentId a, SegmentId b) const {
  const Segment& first = tree_.segments()[a];
  const Segment& second = tree_.segments()[b];
  const GraphData& nodes = tree_.nodes();
  if (ending_of(first) != ending_of(second)) return 0;

  // A region or a request goes whole or not at all, so only some places will do for the cut.
  std::uint32_t common = 0;
  int depth = 0;
  bool is_in_a_request = false;
  for (std::uint32_t count = 1;
       count <= std::min(first.end - first.begin, second.end - second.begin); ++count) {
    const std::uint32_t node = first.end - count;
    if (essence_of(nodes, node) != essence_of(nodes, second.end - count)) break;
    const Operation operation = nodes.operations[node];
    depth += operation.op() == Op::end ? 1 : -static_cast<int>(operation.opens_a_region());
    const auto follows_a_carry = [&](const Segment& segment) {
      return segment.end - count > segment.begin &&
             nodes.operations[segment.end - count - 1].op() == Op::carry;
    };
    if (operation.is_for_the_host()) is_in_a_request = !begins_a_request(nodes, node);
    if (depth == 0 && !is_in_a_request && operation.op() != Op::result && !follows_a_carry(first) &&
        !follows_a_carry(second))
      common = count;
  }
  return common;
}

}  // namespace codegraph::detail
