#include "lower/translate_pattern.hpp"

#include <map>
#include <utility>

namespace codegraph::detail {
namespace {

/// Whether a hoisted value, with all that it needs, costs no more than `budget`, which it spends.
bool is_affordable(const GraphData& hoisted, Ref ref, int& budget) {
  if (!ref.is_node()) return true;
  budget -= info(hoisted.operations[ref.index()].op()).cost;
  for (const Ref operand : hoisted.operands[ref.index()]) {
    if (budget < 0 || !is_affordable(hoisted, operand, budget)) return false;
  }
  return true;
}

class Translator {
 public:
  Translator(const Analysis& analysis, const Pattern& pattern, Slots& slots, Tables& tables,
             KernelBuilder& builder)
      : analysis_(analysis),
        pattern_(pattern),
        listing_(pattern_.rolled.listing()),
        tables_(tables),
        builder_(builder),
        slots_(slots),
        values_(listing_.size()) {}

  void translate(std::uint32_t begin, std::uint32_t end, const std::vector<RolledLoop>& loops) {
    for (const RolledLoop& loop : loops) {
      while (begin < loop.start) translate(begin++);
      translate(loop);
      begin = loop.end();
    }
    while (begin < end) translate(begin++);
  }

 private:
  /// The items of a region's variables, and their values after that of its condition.
  struct Region {
    std::vector<std::uint32_t> items;
    std::vector<ValueId> carried;
  };

  void translate(std::uint32_t at) {
    const Item& item = listing_.items[at];
    if (item.is_store) {
      const ValueId value = read({at, 0});
      builder_.store(slots_.element(pattern_.slot_number({at, 1})), value);
      return;
    }
    if (item.operation.is_mark()) {
      translate_mark(at);
      return;
    }
    if (item.operation.is_fixed(0)) {
      values_[at] = load_by_data(at);
      return;
    }
    const auto count = static_cast<std::uint32_t>(arity(item.operation));
    std::array<ValueId, 3> operands{};
    for (std::uint32_t position = 0; position < count; ++position) {
      operands[position] = read({at, position});
    }
    if (item.operation.op() == Op::guard) {
      builder_.guard(builder_.apply(Op::eq, {operands[0], operands[1]}), operands[2]);
    } else {
      values_[at] = builder_.compute(item.operation, {operands.data(), count});
    }
  }

  void translate_mark(std::uint32_t at) {
    const Operation operation = listing_.items[at].operation;
    if (operation.op() == Op::carry) {
      upcoming_.items.push_back(at);
      upcoming_.carried.push_back(read({at, 0}));
    } else if (operation.opens_a_region()) {
      Region& region = regions_.emplace_back(std::exchange(upcoming_, {}));
      region.carried.insert(region.carried.begin(), read({at, 0}));
      builder_.begin_loop(operation.op() == Op::loop ? Control::condition : Control::branch,
                          region.carried);
      bind(region);
      region.carried.resize(1);
    } else if (operation.op() == Op::next) {
      regions_.back().carried.push_back(read({at, 2}));
    } else if (operation.op() == Op::end) {
      regions_.back().carried.front() = read({at, 1});
      builder_.end_loop(regions_.back().carried);
      bind(regions_.back());
      regions_.pop_back();
    } else {
      values_[at] = read({at, 1});
    }
  }

  void bind(const Region& region) {
    for (std::size_t at = 0; at < region.items.size(); ++at)
      values_[region.items[at]] = region.carried[at + 1];
  }

  /// A `gather` or a `look_up`.
  ValueId load_by_data(std::uint32_t at) {
    const Operation operation = listing_.items[at].operation;
    const Type type = operation.result();
    const ValueId index = read({at, 1});
    ValueId indirect = builder_.apply(Op::confine, {index, read({at, 2})});
    Access from;
    if (operation.op() == Op::gather) {
      from = slots_.element(pattern_.slot_number({at, 0}));
    } else {
      const auto [table, is_new] = constants_.try_emplace(type);
      if (is_new) table->second = tables_.add(type, analysis_.graph.tables.of(type));
      from = table->second;
      const ValueId first = read({at, 0});
      const std::optional<Bits> known = builder_.value(first).constant;
      from.index.offset += static_cast<std::int64_t>(known.value_or(0));
      if (!known) from.index.indirect = first;
    }
    if (from.index.indirect) indirect = builder_.apply(Op::add, {*from.index.indirect, indirect});
    from.index.indirect = indirect;
    return builder_.load(type, std::move(from));
  }

  void translate(const RolledLoop& loop) {
    std::vector<ValueId> carried;
    for (const Carry& carry : loop.carries) {
      const Type type = listing_.items[loop.start + carry.offset].operation.result();
      carried.push_back(carry.initial ? read(*carry.initial) : builder_.constant(type, 0));
    }
    // The item whose value a carry has on entering the trip that starts at `trip`.
    const auto source = [&](const Carry& carry, std::uint32_t trip) -> ValueId& {
      return values_[trip + carry.offset - carry.distance * loop.period];
    };

    const auto hand_on = [&] {
      for (std::size_t at = 0; at < carried.size(); ++at)
        source(loop.carries[at], loop.end()) = carried[at];
    };
    const std::optional<Slots::Nest> nest = slots_.plan(loop);
    if (!nest) {
      hand_on();
      return;
    }

    std::vector<CounterId> counters;
    counters.reserve(nest->extents.size());
    for (const std::int64_t extent : nest->extents) {
      counters.push_back(builder_.begin_loop(extent, carried, nest->varying));
    }
    for (std::size_t at = 0; at < carried.size(); ++at) {
      if (loop.carries[at].distance < loop.trips) {
        source(loop.carries[at], loop.last_trip()) = carried[at];
      }
    }

    slots_.enter(loop, counters, *nest);
    translate(loop.last_trip(), loop.end(), loop.inner);
    slots_.leave(counters.size());

    for (std::size_t at = 0; at < carried.size(); ++at) {
      carried[at] = source(loop.carries[at], loop.end());
    }
    for (std::size_t level = 0; level < counters.size(); ++level) builder_.end_loop(carried);
    hand_on();
  }

  ValueId read(Use use) {
    const Operand operand = listing_.operand(use);
    if (operand.is_value()) return values_[operand.item()];
    const std::size_t slot = pattern_.slot_number(use);
    if (operand.is_constant()) return slots_.constant(slot);

    const Type type = pattern_.slots[slot].type;
    Access from = slots_.element(slot);
    const std::optional<Ref> cheap = operand.is_element() ? as_cheap_hoisted(from) : std::nullopt;
    return cheap ? repeat_hoisted(*cheap, type) : builder_.load(type, std::move(from));
  }

  /// The hoisted value that every thread and trip reads here, if it is cheap to repeat.
  std::optional<Ref> as_cheap_hoisted(const Access& from) const {
    if (index_of(from.buffer) < analysis_.graph.arguments.size() || !from.index.is_constant()) {
      return std::nullopt;
    }
    const GraphData& hoisted = analysis_.hoisted.graph;
    const Ref value =
        hoisted.outputs[index_of(from.buffer)][static_cast<std::size_t>(from.index.offset.fixed())];
    int budget = cheap_to_repeat;
    return is_affordable(hoisted, value, budget) ? std::optional(value) : std::nullopt;
  }

  ValueId repeat_hoisted(Ref ref, Type type) {
    const GraphData& hoisted = analysis_.hoisted.graph;
    if (ref.kind() == Ref::Kind::constant) {
      return builder_.constant(type, hoisted.constants[ref.index()]);
    }
    if (ref.kind() == Ref::Kind::input) {
      return builder_.load(type, {static_cast<BufferId>(hoisted.argument_of(ref)), {}});
    }
    const Operation operation = hoisted.operations[ref.index()];
    std::vector<ValueId> operands(static_cast<std::size_t>(arity(operation)));
    for (int position = 0; position < arity(operation); ++position) {
      operands[position] =
          repeat_hoisted(hoisted.operands[ref.index()][position], operation.operand(position));
    }
    return builder_.compute(operation, operands);
  }

  const Analysis& analysis_;
  const Pattern& pattern_;
  const Listing& listing_;
  Tables& tables_;
  KernelBuilder& builder_;
  Slots& slots_;
  LargeArray<ValueId> values_;  ///< Of each item that the place being translated can see.
  Region upcoming_;
  std::vector<Region> regions_;
  std::map<Type, Access> constants_;  ///< Where the graph's tables are.
};

}  // namespace

void translate_pattern(const Analysis& analysis, const Pattern& pattern, Slots& slots,
                       Tables& tables, KernelBuilder& builder) {
  const Rolled& rolled = pattern.rolled;
  Translator(analysis, pattern, slots, tables, builder)
      .translate(0, rolled.listing().size(), rolled.loops);
}

}  // namespace codegraph::detail
