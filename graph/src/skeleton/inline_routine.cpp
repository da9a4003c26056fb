#include "skeleton/inline_routine.hpp"

#include <algorithm>
#include <map>

#include <codegraph/ir/rewriter.hpp>

namespace codegraph::detail {

Counting::Counting(ProgramData& program) {
  const auto add = [&](Type type) {
    return program.buffers.add({{"integers", Role::param, type}, Storage::integers});
  };
  narrow_ = add(Type::int32);
  wide_ = add(Type::int64);
}

ValueId Counting::value_of(KernelBuilder& builder, Type type, const Index& index) const {
  const Index affine{index.offset, index.terms};
  const ValueId value =
      affine.is_constant() && affine.offset.is_fixed()
          ? builder.constant(type, convert(to_bits(affine.offset.fixed()), Type::int64, type))
          : builder.load(type, {type == Type::int32 ? narrow_ : wide_, affine});
  if (!index.indirect) return value;
  return builder.apply(
      Op::add, {value, builder.compute({Op::convert, Type::int32, type}, {&*index.indirect, 1})});
}

/// A loop over an open array is traced as one that the data ends, since a trace knows no length.
/// Here the length is one of the program's sizes. So such a loop becomes a counted one, and what it
/// loads at its counter becomes affine, which opens it to every schedule.
class Callee::Inliner : public Rewriter {
 public:
  Inliner(const Callee& callee, KernelBuilder& builder, std::span<const Supply> supplies,
          const std::function<ValueId()>& instance)
      : Rewriter(callee.routine_.kernel(), builder),
        callee_(callee),
        supplies_(supplies),
        instance_(instance),
        results_(callee.routine_.program.arguments.size() - supplies.size()) {
    for_each<Compute>(source(), [&](const Compute& compute, std::int64_t) {
      definitions_.emplace(compute.result, &compute);
    });
  }

  std::vector<ValueId> run() && {
    copy(source().body);
    return std::move(results_);
  }

 private:
  /// A variable that goes up by one, from `first` to an array's last index.
  struct Count {
    std::size_t variable;
    std::int64_t first;
    ValueId last;
  };

  struct Counter {
    Index index;
    ValueId last;
  };

  ValueId compute(Operation operation, std::span<const ValueId> operands) override {
    const Op op = operation.op();
    if (op == Op::instance) return instance_();
    if (op == Op::confine) {
      const auto counter = counters_.find(operands[0]);
      const bool is_inside = counter != counters_.end() && counter->second.last == operands[1];
      if (is_inside || builder().value(operands[0]).constant == 0) return operands[0];
    }
    if (op == Op::eq && is_integer(operation.operands()) && operands[0] == operands[1])
      return builder().constant(Type::boolean, to_bits(true));
    return Rewriter::compute(operation, operands);
  }

  ValueId load(const Load& original, Access from) override {
    Index& index = from.index;
    if (const std::optional<ValueId> indirect = index.indirect) {
      if (const std::optional<Bits> known = builder().value(*indirect).constant) {
        index.offset += from_bits<std::int32_t>(*known);
        index.indirect.reset();
      } else if (const auto counter = counters_.find(*indirect); counter != counters_.end()) {
        index.indirect.reset();
        index.add(counter->second.index);
      }
    }
    if (const Supply* supply = supply_of(from.buffer)) {
      const ValueId value = supply->load(index);
      if (supply->length) lengths_.emplace(value, *supply->length);
      return value;
    }
    const Buffer& table = callee_.routine_.program.buffers[from.buffer];
    if (index.is_constant())
      return builder().constant(table.type, table.entry(index.offset.fixed()));
    return Rewriter::load(original, {callee_.tables_[from.buffer], index});
  }

  void store(Access to, ValueId value) override {
    results_[index_of(to.buffer) - supplies_.size()] = value;
  }

  void guard(ValueId condition, ValueId site) override {
    Rewriter::guard(
        condition,
        builder().apply(Op::add, {site, builder().constant(Type::uint32, callee_.first_site_)}));
  }

  bool unrolls(const Loop& loop, std::int64_t /*trips*/) override {
    return contains<Store>(source(), loop.body) ||
           contains<Load>(source(), loop.body, [&](const Load& load) {
             const Supply* supply = supply_of(load.from.buffer);
             return supply != nullptr && supply->prefers_constants;
           });
  }

  void copy_loop(const Loop& loop) override {
    const std::optional<Count> count = find_count(loop);
    if (!count) {
      Rewriter::copy_loop(loop);
      return;
    }
    std::vector<ValueId> carried = initial_values(loop);
    Index index = along(builder().begin_loop(lengths_.at(count->last) - count->first, carried));
    index.offset = count->first;
    carried[count->variable] = callee_.counting_.value_of(builder(), Type::int32, index);
    counters_.emplace(carried[count->variable], Counter{index, count->last});
    copy_trip(loop, carried);
    builder().end_loop(carried);
    bind(loop, carried);
  }

  /// Of `for (j = first; j <= last; ++j)`, where `first` is 0 or 1.
  std::optional<Count> find_count(const Loop& loop) {
    if (loop.control != Control::condition) return std::nullopt;
    const Compute* enters = definition_of(loop.carried.front().initial, {Op::le, Type::int32});
    const Compute* goes_on = definition_of(loop.carried.front().next, {Op::le, Type::int32});
    if (enters == nullptr || goes_on == nullptr || enters->slots[1] != goes_on->slots[1])
      return std::nullopt;
    const auto variable = std::ranges::find(loop.carried, goes_on->slots[0], &Carried::next);
    if (variable == loop.carried.end() || variable->initial != enters->slots[0])
      return std::nullopt;

    const Compute* step = definition_of(variable->next, {Op::add, Type::int32});
    const Bits first = source().values[variable->initial].constant.value_or(2);
    const ValueId last = translate(enters->slots[1]);
    if (step == nullptr || step->slots[0] != variable->variable ||
        source().values[step->slots[1]].constant != 1 || first > 1 || !lengths_.contains(last))
      return std::nullopt;
    return Count{static_cast<std::size_t>(variable - loop.carried.begin()),
                 static_cast<std::int64_t>(first), last};
  }

  const Compute* definition_of(ValueId value, Operation operation) const {
    const auto found = definitions_.find(value);
    return found != definitions_.end() && found->second->operation == operation ? found->second
                                                                                : nullptr;
  }

  const Supply* supply_of(BufferId buffer) const {
    return index_of(buffer) < supplies_.size() ? &supplies_[index_of(buffer)] : nullptr;
  }

  const Callee& callee_;
  std::span<const Supply> supplies_;
  const std::function<ValueId()>& instance_;
  std::vector<ValueId> results_;
  std::map<ValueId, const Compute*> definitions_;  ///< In the routine.
  std::map<ValueId, Amount> lengths_;              ///< By the last index, in the new kernel.
  std::map<ValueId, Counter> counters_;
};

Callee::Callee(const Routine& routine, ProgramData& program, const Counting& counting)
    : routine_(routine), counting_(counting), first_site_(program.sites.size()) {
  for (const Buffer& buffer : routine.program.buffers)
    tables_.add(buffer.storage == Storage::table ? program.buffers.add(buffer) : BufferId());
  std::ranges::copy(routine.program.sites, std::back_inserter(program.sites));
}

std::vector<ValueId> Callee::call(KernelBuilder& builder, std::span<const Supply> supplies,
                                  const std::function<ValueId()>& instance) const {
  return Inliner(*this, builder, supplies, instance).run();
}

}  // namespace codegraph::detail
