#include "host_calls/rounds.hpp"

#include <algorithm>
#include <ranges>

namespace codegraph::detail {
namespace {

/// Nodes that must share a leg: a region with its marks, or else a single one.
struct Unit {
  std::size_t begin;
  std::size_t end;
};

std::vector<Unit> find_units(const FlatGraph& flat, std::size_t begin, std::size_t end) {
  std::vector<Unit> units;
  int depth = 0;
  bool is_opening = false;
  for (std::size_t node = begin; node < end; ++node) {
    const Operation operation = flat.graph.operations[node];
    if (depth == 0 && !is_opening && operation.op() != Op::result) units.push_back({node, node});
    ++units.back().end;
    if (operation.op() == Op::carry && !flat.is_variable(node)) is_opening = true;
    if (operation.opens_a_region()) is_opening = false;
    depth += operation.opens_a_region() ? 1 : -static_cast<int>(operation.op() == Op::end);
  }
  return units;
}

class RoundFinder {
 public:
  explicit RoundFinder(const FlatGraph& flat)
      : flat_(flat),
        graph_(flat.graph),
        rounds_{LargeArray<std::uint32_t>(graph_.size(), 0)},
        needed_in_(graph_.size(), Rounds::unneeded) {}

  Rounds run() && {
    std::vector<std::vector<Unit>> units;
    std::size_t begin = 0;
    for (const FlatStretch& stretch : flat_.stretches) {
      place_early(
          units.emplace_back(find_units(flat_, std::exchange(begin, stretch.end), stretch.end)));
    }
    for (const Ref ref : graph_.outputs | std::views::join) need(ref, rounds_.last_legs.back());
    for (std::size_t stretch = units.size(); stretch-- > 0;) place_late(stretch, units[stretch]);
    return std::move(rounds_);
  }

 private:
  template <class Visit>
  void for_each_operand(Unit unit, Visit visit) const {
    for (std::size_t node = unit.begin; node < unit.end; ++node) {
      for (const Ref ref : graph_.operands[node]) {
        if (ref.is_node() && ref.index() < unit.begin) visit(ref);
      }
    }
  }

  void set_leg(Unit unit, std::uint32_t leg) {
    std::fill(&rounds_.legs[unit.begin], &rounds_.legs[unit.begin] + (unit.end - unit.begin), leg);
  }

  void need(Ref ref, std::uint32_t leg) {
    if (ref.is_node()) needed_in_[ref.index()] = std::min(needed_in_[ref.index()], leg);
  }

  void place_early(std::span<const Unit> units) {
    const std::uint32_t first = rounds_.first_leg(rounds_.last_legs.size());
    std::uint32_t last = first;
    std::uint32_t latest_call = first;
    std::uint32_t latest_ordered = first;
    for (const Unit unit : units) {
      const Op op = graph_.operations[unit.begin].op();
      std::uint32_t leg = first;
      for_each_operand(unit, [&](Ref ref) { leg = std::max(leg, rounds_.legs[ref.index()]); });
      if (op == Op::reply) ++leg;
      if (op == Op::call) {
        const bool is_ordered = graph_.callee_of(unit.begin).signature.is_ordered();
        leg = std::max(leg, is_ordered ? latest_call : latest_ordered);
        latest_call = std::max(latest_call, leg);
        if (is_ordered) latest_ordered = leg;
        last = std::max(last, leg + 1);
      }
      set_leg(unit, leg);
    }
    rounds_.last_legs.push_back(last);
  }

  void place_late(std::size_t stretch, std::span<const Unit> units) {
    const std::uint32_t first = rounds_.first_leg(stretch);
    const std::uint32_t last = rounds_.last_legs[stretch];
    for (const auto& [variable, value] : flat_.stretches[stretch].changes) need(value, last);
    for (const Unit unit : units | std::views::reverse) {
      const Op op = graph_.operations[unit.begin].op();
      const std::uint32_t needed =
          std::ranges::min(std::span(needed_in_).subspan(unit.begin, unit.end - unit.begin));
      std::uint32_t leg = rounds_.legs[unit.begin];
      if (op == Op::guard) {
        leg = rounds_.last_legs.back();
      } else if (flat_.is_variable(unit.begin)) {
        leg = last;
      } else if (op == Op::pass || (op != Op::call && needed == Rounds::unneeded)) {
        leg = needed;
      } else if (op != Op::call && leg == first) {
        leg = std::min(needed, last);
      }
      set_leg(unit, leg);
      for_each_operand(unit, [&](Ref ref) { need(ref, leg); });
    }
  }

  const FlatGraph& flat_;
  const GraphData& graph_;
  Rounds rounds_;
  LargeArray<std::uint32_t> needed_in_;  ///< The first leg that uses each node.
};

}  // namespace

Rounds find_rounds(const FlatGraph& flat) { return RoundFinder(flat).run(); }

}  // namespace codegraph::detail
