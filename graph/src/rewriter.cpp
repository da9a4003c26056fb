#include <codegraph/ir/rewriter.hpp>

namespace codegraph::detail {

Rewriter::Rewriter(const Kernel& source, KernelBuilder& builder)
    : source_(source),
      builder_(builder),
      values_(source.values.size()),
      counters_(source.extents.size()) {}

void Rewriter::copy_kernel() {
  for (const CounterId axis : source_.axes) {
    counters_[axis] = builder_.add_axis(source_.extents[axis]);
  }
  copy(source_.body);
}

ValueId Rewriter::compute(Operation operation, std::span<const ValueId> operands) {
  return builder_.compute(operation, operands);
}

ValueId Rewriter::load(const Load& original, Access from) {
  return builder_.load(type_of(original), std::move(from));
}

void Rewriter::store(Access to, ValueId value) { builder_.store(std::move(to), value); }

void Rewriter::guard(ValueId condition, ValueId site) { builder_.guard(condition, site); }

bool Rewriter::unrolls(const Loop& /*loop*/) { return false; }

ValueId Rewriter::translate(ValueId value) {
  const auto& [type, constant] = source_.values[value];
  return constant ? builder_.constant(type, *constant) : values_[value];
}

Index Rewriter::translate(const Index& index) {
  Index result{.offset = index.offset};
  for (const Term& term : index.terms) {
    std::visit(Overloaded{
                   [&](CounterId counter) { result.terms.push_back({counter, term.stride}); },
                   [&](std::int64_t trip) { result.offset += trip * term.stride; },
               },
               counters_[term.counter]);
  }
  if (index.indirect) result.indirect = translate(*index.indirect);
  return result;
}

void Rewriter::copy(const Block& block) {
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
      [&](const Loop& original) { copy(original); },
  };
  for (const Statement& statement : block) std::visit(copy_statement, statement.kind);
}

void Rewriter::copy(const Loop& loop) {
  std::vector<ValueId> current;
  const auto take = [&](ValueId Carried::* member) {
    current.clear();
    for (const Carried& carried : loop.carried) current.push_back(translate(carried.*member));
  };
  const auto bind = [&] {
    for (std::size_t at = 0; at < current.size(); ++at) {
      values_[loop.carried[at].variable] = current[at];
    }
  };
  const auto copy_trip = [&] {
    bind();
    copy(loop.body);
    take(&Carried::next);
  };

  const std::int64_t trips = source_.extents[loop.counter];
  take(&Carried::initial);
  if (unrolls(loop)) {
    for (std::int64_t trip = 0; trip < trips; ++trip) {
      counters_[loop.counter] = trip;
      copy_trip();
    }
  } else {
    counters_[loop.counter] = builder_.begin_loop(trips, current);
    copy_trip();
    builder_.end_loop(current);
  }
  bind();
}

}  // namespace codegraph::detail
