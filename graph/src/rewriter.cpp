#include <codegraph/ir/rewriter.hpp>

namespace codegraph::detail {

Rewriter::Rewriter(const Kernel& source, KernelBuilder& builder)
    : source_(source),
      builder_(builder),
      values_(source.values.size()),
      counters_(source.extents.size()) {
  if (source.turn) bind(*source.turn, along(*source.turn));
}

void Rewriter::copy_kernel() {
  copy_axes();
  if (source_.instance) builder_.set_instance(translate(*source_.instance));
  copy(source_.body);
}

void Rewriter::copy_axes() {
  for (const CounterId axis : source_.axes) {
    bind(axis, along(builder_.add_axis(restate(source_.extents[axis]))));
  }
  copy_conditions();
}

void Rewriter::copy_conditions() {
  for (const Index& condition : source_.conditions) builder_.add_condition(translate(condition));
}

ValueId Rewriter::compute(Operation operation, std::span<const ValueId> operands) {
  return builder_.compute(operation, operands);
}

ValueId Rewriter::load(const Load& original, Access from) {
  return builder_.load(type_of(original), std::move(from));
}

void Rewriter::store(Access to, ValueId value) { builder_.store(std::move(to), value); }

void Rewriter::guard(ValueId condition, ValueId site) { builder_.guard(condition, site); }

bool Rewriter::unrolls(const Loop& /*loop*/, std::int64_t /*trips*/) { return false; }

ValueId Rewriter::translate(ValueId value) {
  const auto& [type, constant] = source_.values[value];
  return constant ? builder_.constant(type, *constant) : values_[value];
}

Index Rewriter::translate(const Index& index) {
  Index result{.offset = restate(index.offset)};
  const auto add_indirect = [&](ValueId value) {
    result.indirect = result.indirect ? builder_.apply(Op::add, {*result.indirect, value}) : value;
  };
  for (const Term& term : index.terms) {
    const Index& value = counters_[term.counter];
    const Amount factor = restate(term.stride);
    result.add(value, factor);
    if (value.indirect) {
      const Bits stride = to_bits(static_cast<std::int32_t>(factor.fixed()));
      add_indirect(
          builder_.apply(Op::mul, {*value.indirect, builder_.constant(Type::int32, stride)}));
    }
  }
  if (index.indirect) add_indirect(translate(*index.indirect));
  return result;
}

std::optional<VaryingTrips> Rewriter::translate(const std::optional<VaryingTrips>& trips) {
  if (!trips) return std::nullopt;
  return VaryingTrips{translate(trips->count), trips->mean};
}

void Rewriter::copy(std::span<const Statement> block) {
  const Overloaded copy_statement{
      [&](const Compute& original) {
        std::vector<ValueId> operands;
        for (const ValueId operand : original.operands()) operands.push_back(translate(operand));
        values_[original.result] = compute(original.operation, operands);
      },
      [&](const Load& original) {
        values_[original.result] =
            load(original, {original.from.buffer, translate(original.from.index)});
      },
      [&](const Store& original) {
        store({original.to.buffer, translate(original.to.index)}, translate(original.value));
      },
      [&](const Guard& original) {
        const ValueId condition = translate(original.condition);
        guard(condition, translate(original.site));
      },
      [&](const Loop& original) { copy_loop(original); },
  };
  for (const Statement& statement : block) std::visit(copy_statement, statement.kind);
}

std::vector<ValueId> Rewriter::initial_values(const Loop& loop) {
  std::vector<ValueId> values;
  values.reserve(loop.carried.size());
  for (const Carried& carried : loop.carried) values.push_back(translate(carried.initial));
  return values;
}

void Rewriter::bind(const Loop& loop, std::span<const ValueId> variables) {
  for (std::size_t at = 0; at < variables.size(); ++at) {
    values_[loop.carried[at].variable] = variables[at];
  }
}

void Rewriter::copy_trip(const Loop& loop, std::span<ValueId> carried) {
  bind(loop, carried);
  copy(loop.body);
  for (std::size_t at = 0; at < carried.size(); ++at)
    carried[at] = translate(loop.carried[at].next);
}

void Rewriter::copy_loop(const Loop& loop) {
  Amount trips = restate(source_.extents[loop.counter]);
  std::optional<VaryingTrips> varying = translate(loop.varying);
  // A length that depends on the sizes is affine in the counters, and was taken to start from 0.
  if (varying && trips != source_.extents[loop.counter]) varying->mean = (trips.typical() + 1) / 2;
  if (const std::optional<Bits> known =
          varying ? builder_.value(varying->count).constant : std::nullopt) {
    trips = from_bits<std::int32_t>(*known);
    varying.reset();
  }

  std::vector<ValueId> carried = initial_values(loop);
  if (!loop.is_counted()) {
    builder_.begin_loop(loop.control, carried);
    copy_trip(loop, carried);
    builder_.end_loop(carried);
  } else if (!varying && trips.is_fixed() && (trips == 0 || unrolls(loop, trips.fixed()))) {
    for (std::int64_t trip = 0; trip < trips.fixed(); ++trip) {
      bind(loop.counter, {.offset = trip});
      copy_trip(loop, carried);
    }
  } else {
    bind(loop.counter, along(builder_.begin_loop(trips, carried, varying)));
    copy_trip(loop, carried);
    builder_.end_loop(carried);
  }
  bind(loop, carried);
}

}  // namespace codegraph::detail
