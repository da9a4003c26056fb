// Straight-line code for segments on several paths at once.
#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "merge/front.hpp"

namespace codegraph::detail {
namespace {

/// Code that costs less than this is not worth a test of whether any instance needs it.
constexpr int least_cost_to_skip = 64;

/// A branch cannot be cut into threads, so only an instance that will not need that has any.
constexpr std::size_t most_elements_to_branch = 256;

/// An end that costs less than this is not worth the choices among its operands.
constexpr int least_cost_to_share = 8;

class BlockWriter {
 public:
  BlockWriter(Front& front, Arrival leader) : front_(front), outline_(front.outline) {
    std::map<FormId, bool> joins{{outline_.form(leader.segment), true}};
    arrivals_ = front.take([&](const Arrival& one) {
      // What has got ahead of the leader is more likely later code that happens to look the same.
      if (one.step > leader.step &&
          outline_.priority(one.segment) < outline_.priority(leader.segment))
        return false;
      const auto [known, is_new] = joins.try_emplace(outline_.form(one.segment));
      if (is_new)
        known->second =
            outline_.cost(one.segment, outline_.common_end(leader.segment, one.segment)) >=
            least_cost_to_share;
      return known->second;
    });
  }

  void write() {
    write_segments(arrivals_, 0);
    if (front_.segment(arrivals_.front().segment).is_last()) {
      std::ranges::copy(arrivals_, std::back_inserter(front_.finished));
    } else {
      write_guard();
    }
  }

 private:
  std::uint32_t length_of(SegmentId id) const {
    return front_.segment(id).end - front_.segment(id).begin;
  }

  /// All but the last `to` operations of each. The others join the longest as they come to the part
  /// that ends as it does. So do the unrolled trips of a loop whose count was an integer's guard.
  void write_segments(std::span<Arrival> group, std::uint32_t to) {
    while (!group.empty()) {
      const SegmentId longest = std::ranges::max(group, {}, [&](const Arrival& one) {
                                  return length_of(one.segment);
                                }).segment;
      std::map<FormId, std::uint32_t> common{{outline_.form(longest), length_of(longest)}};
      for (const Arrival& one : group) {
        const auto [known, is_new] = common.try_emplace(outline_.form(one.segment));
        if (is_new) known->second = std::max(to, outline_.common_end(longest, one.segment));
        front_.draft.spend(is_new ? 1 + known->second - to : 1);
      }
      const auto common_of = [&](const Arrival& one) {
        return common.at(outline_.form(one.segment));
      };
      std::ranges::sort(
          group, {}, [&](const Arrival& one) { return std::pair(~common_of(one), one.segment); });

      std::size_t joined = 0;
      for (std::uint32_t from = length_of(longest); from > to || joined == 0;) {
        const std::size_t before = joined;
        while (joined < group.size() && common_of(group[joined]) == from) ++joined;
        if (before > 0) write_segments(group.subspan(before, joined - before), from);
        const std::uint32_t next = joined < group.size() ? common_of(group[joined]) : to;
        write_operations(group.first(joined), std::exchange(from, next), next);
      }
      group = group.subspan(joined);
    }
  }

  template <class RefOf>
  Ref choose(Type type, std::span<const Arrival> arrivals, RefOf ref_of) {
    const auto value_of = [&](const Arrival& one) {
      return front_.value_of(ref_of(front_.segment(one.segment)), one.segment);
    };
    if (arrivals.size() == 1) return value_of(arrivals.front());
    std::vector<Decisions::Entry> entries;
    entries.reserve(arrivals.size());
    for (const Arrival& arrival : arrivals)
      entries.push_back({arrival.where, front_.decisions.leaf(value_of(arrival))});
    return front_.decisions.choose(type, entries);
  }

  /// Those from so many before the end of each segment, to so many. `these` is part of `arrivals_`.
  void write_operations(std::span<const Arrival> these, std::uint32_t from, std::uint32_t to) {
    const GraphData& nodes = front_.tree.nodes();
    const SegmentId model = these.front().segment;
    const std::uint32_t end = front_.segment(model).end;
    const auto is_reached = [&] {
      std::vector<Arrival> others(std::as_const(arrivals_).data(), these.data());
      others.insert(others.end(), std::to_address(these.end()), std::to_address(arrivals_.cend()));
      return front_.is_at(these, others);
    };
    const bool is_for_all =
        these.size() == arrivals_.size() && front_.waiting.empty() && front_.finished.empty();
    const bool may_skip =
        !is_for_all && nodes.first_element.back() <= most_elements_to_branch &&
        outline_.cost(model, from) - outline_.cost(model, to) >= least_cost_to_skip;
    if (may_skip) front_.draft.open(Op::branch, is_reached());
    const auto operand = [&](std::uint32_t node, int position) {
      return choose(nodes.operations[node].operand(position), these, [&](const Segment& segment) {
        return nodes.operands[segment.end - (end - node)][position];
      });
    };
    const auto define = [&](std::uint32_t node, Ref value) {
      for (const Arrival& one : these)
        front_.set_value(front_.segment(one.segment).end - (end - node), value);
    };
    front_.copy(end - from, end - to, operand, define, is_reached);
    if (may_skip) front_.draft.close(front_.draft.truth(false));
  }

  void write_guard() {
    Decisions& decisions = front_.decisions;
    const SelectorId selector = add_selector();
    const DiagramId yes = decisions.leaf(front_.draft.truth(true));
    const DiagramId no = decisions.leaf(front_.draft.truth(false));
    std::vector<Decisions::Entry> is_seen;
    std::vector<Decisions::Entry> sites;
    for (const auto [segment, where, step] : arrivals_) {
      std::vector<DiagramId> options(decisions.width(selector), no);
      for (const auto& [outcome, child] : outline_.children(segment))
        options[numbers_.at(outcome)] = yes;
      is_seen.push_back({where, decisions.choice(selector, std::move(options))});
      if (is_seen.back().value == yes) continue;
      sites.push_back({where, decisions.leaf(front_.draft.constant(front_.segment(segment).site))});
    }
    front_.guard(std::move(is_seen), sites);

    for (const auto [segment, where, step] : arrivals_) {
      const auto& children = outline_.children(segment);
      for (const auto& [outcome, child] : children) {
        front_.arrive(
            {child, children.size() == 1 ? where
                                         : decisions.divide(where, selector, numbers_.at(outcome))},
            segment);
      }
    }
  }

  /// Gives each outcome that has been seen a number, and all other integers one more.
  SelectorId add_selector() {
    Draft& draft = front_.draft;
    const Type type = front_.segment(arrivals_.front().segment).type;
    const Ref decider =
        choose(type, arrivals_, [](const Segment& segment) { return segment.decider; });
    for (const Arrival& arrival : arrivals_) {
      for (const auto& [outcome, child] : outline_.children(arrival.segment))
        numbers_.emplace(outcome, outcome);
    }
    if (type == Type::boolean) return front_.decisions.add_selector(decider, type, 2);
    const auto is = [&](Bits outcome) {
      return draft.add({Op::eq, type}, {decider, draft.constant(outcome)});
    };
    if (numbers_.size() == 1) {
      numbers_.begin()->second = 1;
      return front_.decisions.add_selector(is(numbers_.begin()->first), Type::boolean, 2);
    }

    const auto is_less = [&](Bits a, Bits b) { return evaluate({Op::lt, type}, a, b) != 0; };
    const auto [least, greatest] = std::ranges::minmax(numbers_ | std::views::keys, is_less);
    const Bits span = evaluate({Op::sub, type}, greatest, least);
    if (span < 16 * numbers_.size() + 4096) {
      for (auto& [outcome, number] : numbers_) number = evaluate({Op::sub, type}, outcome, least);
      const Ref offset =
          draft.add({Op::add, type}, {decider, draft.constant(evaluate({Op::neg, type}, least))});
      const Ref confined = draft.add({Op::confine, type}, {offset, draft.constant(span + 1)});
      return front_.decisions.add_selector(draft.add({Op::convert, type, Type::int32}, {confined}),
                                           Type::int32, span + 2);
    }
    Ref found = draft.constant(0);
    std::size_t count = 0;
    for (auto& [outcome, number] : numbers_) {
      number = ++count;
      found = draft.add({Op::select, Type::int32}, {is(outcome), draft.constant(number), found});
    }
    return front_.decisions.add_selector(found, Type::int32, count + 1);
  }

  Front& front_;
  const Outline& outline_;
  std::vector<Arrival> arrivals_;
  std::map<Bits, std::size_t> numbers_;
};

}  // namespace

void write_block(Front& front, Arrival leader) { BlockWriter(front, leader).write(); }

}  // namespace codegraph::detail
