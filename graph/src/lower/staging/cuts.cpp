#include "lower/staging/cuts.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace codegraph::detail {
namespace {

constexpr std::uint32_t kinds_of_node = 1024;

/// Most loops' bodies are shorter than 2 to this power.
constexpr std::size_t digits_of_a_near_span = 6;

/// Numbers the kinds of node. Two share a number only in a graph with hundreds of them.
class KindNumbers {
 public:
  std::uint32_t number(Bits surroundings) {
    std::uint32_t at = hash_of(surroundings) % kinds_of_node;
    for (int tries = 0; tries < 8 && kinds_[at] != surroundings; ++tries) {
      if (kinds_[at] == unused) {
        kinds_[at] = surroundings;
      } else {
        at = (at + 1) % kinds_of_node;
      }
    }
    return at;
  }

 private:
  static constexpr Bits unused = ~Bits{0};
  std::vector<Bits> kinds_ = std::vector<Bits>(kinds_of_node, unused);
};

}  // namespace

Bits surroundings_of(const GraphData& graph, std::uint32_t node) {
  Bits around = graph.operations[node].code();
  for (const Ref ref : graph.operands[node]) {
    around = around << 16U | (ref.is_node() ? graph.operations[ref.index()].code()
                                            : 0xFFF0U + static_cast<unsigned>(ref.kind()));
  }
  return around;
}

Cutter::Cutter(const GraphData& graph, const Fates& fates, const LargeArray<Marks>& marks)
    : graph_(graph),
      fates_(fates),
      marks_(marks),
      kinds_(graph.size()),
      spans_by_kind_(std::size_t{3} * kinds_of_node) {
  KindNumbers numbers;
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (fates[node] != Fate::kept) continue;
    kinds_[node] = static_cast<std::uint16_t>(3 * numbers.number(surroundings_of(graph, node)));
    for_each_kept_operand(graph, fates, node, [&](std::uint32_t source, std::size_t position) {
      if (!marks[node].is_total(position))
        ++spans_by_kind_[kinds_[node] + position][std::bit_width(node - source)];
    });
  }
}

std::vector<Cut> Cutter::candidates() const {
  Spans all{};
  for (const Spans& spans : spans_by_kind_)
    std::ranges::transform(all, spans, all.begin(), std::plus());
  const auto from = [&](std::size_t digits) {
    return std::accumulate(all.begin() + static_cast<std::ptrdiff_t>(digits), all.end(), 0.0);
  };
  const double few = from(0) / 100;

  const auto longest_of = [](std::size_t digits) { return (1U << digits) - 1; };
  std::vector<Cut> cuts{{longest_of(digits_of_a_near_span)}};
  // Each gap among the spans lies between the loops of one depth and those around them.
  for (std::size_t digits = digits_of_a_near_span + 1; digits + 1 < all.size() && cuts.size() < 3;
       ++digits) {
    if (all[digits] > few && all[digits + 1] <= few && from(digits + 1) > few) {
      cuts.push_back({longest_of(digits + 1)});
    }
  }
  cuts.push_back({longest_of(digits_of_a_near_span), true});
  return cuts;
}

std::vector<bool> Cutter::find_far_kinds(std::uint32_t longest_near) const {
  std::vector<bool> is_far;
  for (const Spans& spans : spans_by_kind_) {
    const auto* const first_far = spans.begin() + std::bit_width(longest_near) + 1;
    is_far.push_back(std::accumulate(first_far, spans.end(), 0.0) >
                     2 * std::accumulate(spans.begin(), first_far, 0.0));
  }
  return is_far;
}

Levels Cutter::apply(Cut cut) const {
  const std::vector<bool> is_far_kind = find_far_kinds(cut.longest_near);
  const auto judge = [&](std::uint32_t source, std::uint32_t node, std::size_t position) {
    const Marks marks = marks_[node];
    const bool is_total =
        marks.is_total(position) && (marks.gathers || node - source <= cut.longest_near);
    const bool is_far =
        node - source > cut.longest_near || (!is_total && is_far_kind[kinds_[node] + position]);
    const bool joins_threads = marks_[source].is_shared && (cut.at_shared_values || marks.gathers);
    return Edge{is_far, !is_total && (is_far || joins_threads || marks.sheds_term)};
  };
  Levels levels = find_levels(graph_, fates_, judge);
  sink(levels);
  return levels;
}

/// What a late trip computes from the inputs alone belongs with that trip, not at the start.
void Cutter::sink(Levels& levels) const {
  constexpr std::uint32_t only_far_uses = 1U << 31U;
  LargeArray<std::uint32_t> latest(graph_.size(), ~0U);
  for (auto node = static_cast<std::uint32_t>(graph_.size()); node-- > 0;) {
    if (fates_[node] != Fate::kept) continue;
    if (latest[node] < only_far_uses) levels.of_node[node] = latest[node];
    const Edges edges = levels.edges[node];
    for_each_kept_operand(graph_, fates_, node, [&](std::uint32_t source, std::size_t position) {
      const std::uint32_t level = levels.of_node[node] - (edges.is_cut >> position & 1U);
      const std::uint32_t still_far =
          (edges.is_far >> position & 1U) != 0 ? latest[source] & only_far_uses : 0;
      latest[source] = std::min(latest[source] & ~only_far_uses, level) | still_far;
    });
  }
}

Levels cut_everywhere(const GraphData& graph, const Fates& fates) {
  Levels levels{.of_node = LargeArray<std::uint32_t>(graph.size(), 0)};
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (fates[node] != Fate::kept) continue;
    std::uint32_t& level = levels.of_node[node];
    for_each_kept_operand(graph, fates, node, [&](std::uint32_t source, std::size_t) {
      level = std::max(level, levels.of_node[source] + 1);
    });
    levels.count = std::max(levels.count, level + 1);
  }
  return levels;
}

}  // namespace codegraph::detail
