#include <codegraph/ir/kernel_builder.hpp>

#include <algorithm>

#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {

KernelBuilder::KernelBuilder(const Kernel& model) : KernelBuilder() {
  kernel_.per_instance = model.per_instance;
  kernel_.skips_failed = model.skips_failed;
  kernel_.width = model.width;
  if (model.turn) add_turn(model.extents[*model.turn]);
}

CounterId KernelBuilder::add_turn(Amount turns) {
  counter_depth_.add(0);
  return kernel_.turn.emplace(kernel_.extents.add(std::move(turns)));
}

CounterId KernelBuilder::add_axis(Amount extent) {
  counter_depth_.add(0);
  return kernel_.axes.emplace_back(kernel_.extents.add(std::move(extent)));
}

void KernelBuilder::add_condition(Index condition) {
  condition.normalize();
  kernel_.conditions.push_back(std::move(condition));
}

ValueId KernelBuilder::add_value(Value value, std::size_t depth) {
  value_depth_.add(depth);
  return kernel_.values.add(value);
}

ValueId KernelBuilder::constant(Type type, Bits bits) {
  const auto [found, is_new] = constants_.try_emplace({type, bits});
  if (is_new) found->second = add_value({type, bits}, 0);
  return found->second;
}

ValueId KernelBuilder::compute(Operation operation, std::span<const ValueId> operands) {
  if (const std::optional<ValueId> folded = fold(operation, operands)) return *folded;

  std::array<ValueId, 3> slots{};
  std::ranges::copy(operands, slots.begin());
  std::size_t depth = 0;
  for (const ValueId operand : operands) depth = std::max(depth, value_depth_[operand]);

  const ComputationKey key{operation.code(), index_of(slots[0]), index_of(slots[1]),
                           index_of(slots[2])};
  for (std::size_t inner = depth + 1; inner < scopes_.size(); ++inner) {
    if (scopes_[inner].loop.control != Control::branch) continue;
    if (scopes_[depth].computed.contains(key)) break;
    depth = inner;
  }
  Scope& scope = scopes_[depth];
  const auto [found, is_new] = scope.computed.try_emplace(key);
  if (is_new) {
    found->second = add_value({operation.result(), std::nullopt}, depth);
    scope.loop.body.push_back({Compute{found->second, operation, slots}});
    if (operation.op() == Op::neg) negated_.emplace(found->second, slots[0]);
  }
  return found->second;
}

ValueId KernelBuilder::apply(Op op, std::initializer_list<ValueId> operands) {
  const std::span<const ValueId> list(operands);
  return compute(Operation(op, value(list.back()).type), list);
}

std::optional<ValueId> KernelBuilder::fold(Operation operation, std::span<const ValueId> operands) {
  std::array<std::optional<Bits>, 3> known{0, 0, 0};
  for (std::size_t at = 0; at < operands.size(); ++at) known[at] = value(operands[at]).constant;
  const auto [a, b, c] = known;

  if (a && b && c && can_fold(operation)) {
    return constant(operation.result(), evaluate(operation, *a, *b, *c));
  }
  switch (operation.op()) {
    case Op::select:
      if (a) return operands[*a != 0 ? 1 : 2];
      return operands[1] == operands[2] ? std::optional(operands[1]) : std::nullopt;
    case Op::convert:
      return operation.result() == operation.operands() ? std::optional(operands[0]) : std::nullopt;
    case Op::neg: {
      const auto found = negated_.find(operands[0]);
      return found != negated_.end() ? std::optional(found->second) : std::nullopt;
    }
    default:
      if (operands.size() != 2) return std::nullopt;
      if (b) return fold_constant(operation, operands[0], *b, false);
      return a ? fold_constant(operation, operands[1], *a, true) : std::nullopt;
  }
}

std::optional<ValueId> KernelBuilder::fold_constant(Operation operation, ValueId other,
                                                    Bits constant, bool constant_is_first) {
  if (is_identity(operation, constant, constant_is_first)) return other;
  if (operation == Operation(Op::eq, Type::boolean)) return apply(Op::bit_not, {other});
  return std::nullopt;
}

/// Gives equal indices one form.
void KernelBuilder::normalize(Index& index) const {
  index.normalize();
  if (!index.indirect) return;
  if (const std::optional<Bits> known = value(*index.indirect).constant) {
    index.offset += from_bits<std::int32_t>(*known);
    index.indirect.reset();
  }
}

ValueId KernelBuilder::load(Type type, Access from) {
  normalize(from.index);
  std::size_t depth = from.index.indirect ? value_depth_[*from.index.indirect] : 0;
  for (const Term& term : from.index.terms) depth = std::max(depth, counter_depth_[term.counter]);

  Scope& scope = scopes_[depth];
  const auto [found, is_new] = scope.loaded.try_emplace(from);
  if (is_new) {
    found->second = add_value({type, std::nullopt}, depth);
    scope.loop.body.push_back({Load{found->second, std::move(from)}});
  }
  return found->second;
}

void KernelBuilder::store(Access to, ValueId value) {
  normalize(to.index);
  scopes_.back().loop.body.push_back({Store{std::move(to), value}});
}

void KernelBuilder::guard(ValueId condition, ValueId site) {
  if (value(condition).constant == to_bits(true)) return;
  scopes_.back().loop.body.push_back({Guard{condition, site}});
}

CounterId KernelBuilder::begin_loop(Amount trips, std::span<ValueId> carried,
                                    std::optional<VaryingTrips> varying) {
  const std::size_t depth = scopes_.size();
  Loop& loop = scopes_.emplace_back().loop;
  loop.varying = varying;
  loop.counter = kernel_.extents.add(std::move(trips));
  counter_depth_.add(depth);
  for (ValueId& initial : carried) {
    const ValueId variable = add_value({value(initial).type, std::nullopt}, depth);
    loop.carried.push_back({variable, initial, variable});
    initial = variable;
  }
  return loop.counter;
}

void KernelBuilder::begin_loop(Control control, std::span<ValueId> carried) {
  constexpr std::int64_t guessed_trips = 16;
  begin_loop(control == Control::branch ? 1 : guessed_trips, carried);
  scopes_.back().loop.control = control;
}

void KernelBuilder::end_loop(std::span<ValueId> carried) {
  Loop loop = std::move(scopes_.back().loop);
  scopes_.pop_back();
  for (std::size_t at = 0; at < carried.size(); ++at) {
    loop.carried[at].next = carried[at];
    carried[at] = loop.carried[at].variable;
    value_depth_[carried[at]] = scopes_.size() - 1;
  }
  scopes_.back().loop.body.push_back({std::move(loop)});
}

Kernel KernelBuilder::finish() && {
  Kernel kernel = std::move(*this).finish_unpruned();
  remove_unused(kernel);
  return kernel;
}

Kernel KernelBuilder::finish_unpruned() && {
  kernel_.body = std::move(scopes_.front().loop.body);
  return std::move(kernel_);
}

}  // namespace codegraph::detail
