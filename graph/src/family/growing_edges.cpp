#include "family/growing_edges.hpp"

#include <numeric>

#include "lower/components.hpp"
#include "lower/staging/regions.hpp"

namespace codegraph::detail {
namespace {

/// The nodes that near edges join are one thread of the serial code, even if some of them need only
/// the inputs. So each goes as late as the latest of them, if its users allow.
void level_threads(const GraphData& graph, const Fates& fates, Levels& levels) {
  const auto count = static_cast<std::uint32_t>(graph.size());
  LargeArray<std::uint32_t> apart(count);
  std::iota(apart.begin(), apart.end(), 0);
  Components threads(std::move(apart));
  for (std::uint32_t node = 0; node < count; ++node) {
    if (fates[node] != Fate::kept) continue;
    const Edges edges = levels.edges[node];
    for_each_kept_operand(graph, fates, node, [&](std::uint32_t source, std::size_t position) {
      if (((edges.is_far | edges.is_cut) >> position & 1U) == 0) threads.join(source, node);
    });
  }
  LargeArray<std::uint32_t> wanted(count, 0);
  for (std::uint32_t node = 0; node < count; ++node)
    wanted[threads.root(node)] = std::max(wanted[threads.root(node)], levels.of_node[node]);

  LargeArray<std::uint32_t> latest(count, ~0U);
  for (std::uint32_t node = count; node-- > 0;) {
    if (fates[node] != Fate::kept) continue;
    const std::uint32_t level = levels.of_node[node] =
        std::min(wanted[threads.root(node)], latest[node]);
    for_each_kept_operand(graph, fates, node, [&](std::uint32_t source, std::size_t position) {
      latest[source] =
          std::min(latest[source], level - (levels.edges[node].is_cut >> position & 1U));
    });
  }
}

}  // namespace

/// The edges of one kind in one trace.
struct GrowingEdges::Census {
  std::map<std::uint32_t, double> by_span;
  double edges = 0;
  double from_shared = 0;

  static std::map<EdgeKind, Census> take(const Analysis& analysis) {
    const GraphData& graph = analysis.graph;
    std::map<EdgeKind, Census> all;
    for (std::uint32_t node = 0; node < graph.size(); ++node) {
      if (analysis.fates[node] != Fate::kept) continue;
      for_each_kept_operand(graph, analysis.fates, node, [&](std::uint32_t source, std::size_t at) {
        Census& census = all[{surroundings_of(graph, node), at}];
        ++census.by_span[node - source];
        ++census.edges;
        if (analysis.marks[source].is_shared) ++census.from_shared;
      });
    }
    return all;
  }

  std::uint32_t longest() const { return by_span.rbegin()->first; }

  double share_of(std::uint32_t span) const {
    const auto found = by_span.find(span);
    return found == by_span.end() ? 0 : found->second / edges;
  }

  /// A span that is one of ever more has an ever smaller share, or at least the shortest of them
  /// does. Past that, a fixed span must stand out from those beside it.
  std::set<std::uint32_t> spans_kept_from(const Census& smaller) const {
    std::set<std::uint32_t> kept;
    bool is_among_many = false;
    for (auto one = by_span.begin(); one != by_span.end(); ++one) {
      const double before = smaller.share_of(one->first);
      const bool keeps_share = before > 0 && share_of(one->first) >= 0.9 * before;
      is_among_many = is_among_many || !keeps_share;
      const auto outweighs = [&](auto other) {
        return other == by_span.end() || one->second > 3 * other->second;
      };
      if (keeps_share &&
          (!is_among_many || (outweighs(std::prev(one)) && outweighs(std::next(one)))))
        kept.insert(one->first);
    }
    return kept;
  }
};

GrowingEdges::GrowingEdges(const Analysis& smaller, const Analysis& larger) {
  const std::map<EdgeKind, Census> before = Census::take(smaller);
  for (const auto& [kind, census] : Census::take(larger)) {
    const auto earlier = before.find(kind);
    if (earlier != before.end() && earlier->second.longest() == census.longest()) continue;
    Growth& growth = growing_[kind];
    growth.is_private = 4 * census.from_shared < census.edges;
    if (earlier != before.end()) growth.fixed_spans = census.spans_kept_from(earlier->second);
  }
}

Staging GrowingEdges::cut(const Analysis& analysis, FamilyCut cut) const {
  using enum FamilyCut::Reach;
  if (cut.reach == none) return {};
  const GraphData& graph = analysis.graph;
  const auto judge = [&](std::uint32_t source, std::uint32_t node, std::size_t position) -> Edge {
    const auto growth = growing_.find({surroundings_of(graph, node), position});
    const bool is_subexpression = node - source <= 3 && !analysis.marks[source].is_shared;
    const bool grows = growth != growing_.end() && !is_subexpression &&
                       !growth->second.fixed_spans.contains(node - source);
    const Marks marks = analysis.marks[node];
    if (marks.is_total(position)) return {grows, grows && cut.parts_single_uses && !marks.gathers};
    if (grows) {
      // A value with one use joins its user, unless that is the term of a sum over all of them.
      const bool starts_a_chain =
          marks.total == 0 && position == 0 && graph.operations[node].op() != Op::mul;
      const bool is_cut =
          cut.parts_single_uses || !growth->second.is_private || (marks.gathers && !starts_a_chain);
      return {is_cut, is_cut};
    }
    const bool is_wanted =
        cut.reach == shared_values || (cut.reach == before_sums && marks.gathers);
    return {false, is_wanted && analysis.marks[source].is_shared};
  };
  Levels levels = find_levels(graph, analysis.fates, judge);
  if (levels.count <= 1) return {};
  level_threads(graph, analysis.fates, levels);
  Staging staging{std::move(levels.of_node), levels.count};
  join_regions(graph, analysis.fates, staging);
  return staging;
}

}  // namespace codegraph::detail
