#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include <codegraph/ir/kernel.hpp>

namespace codegraph::detail {

/// Makes a kernel, and simplifies it on the way: it folds what IEEE arithmetic allows, computes
/// nothing twice, and puts each load and computation outside every loop that it does not depend on,
/// though no computation leaves a branch.
/// That is sound because no kernel loads what it has stored.
class KernelBuilder {
 public:
  KernelBuilder() : scopes_(1) {}

  /// For a kernel that runs when `model` does: in the same turns, and for the same instances.
  explicit KernelBuilder(const Kernel& model);

  /// Comes before all else, so that the turn has the same number in every kernel.
  CounterId add_turn(Amount turns);
  CounterId add_axis(Amount extent);
  void add_condition(Index condition);
  void set_width(Access entry) { kernel_.width = std::move(entry); }
  void set_instance(Index number) { kernel_.instance = std::move(number); }

  ValueId constant(Type type, Bits bits);
  ValueId compute(Operation operation, std::span<const ValueId> operands);
  ValueId load(Type type, Access from);
  void store(Access to, ValueId value);
  void guard(ValueId condition, ValueId site);

  /// As `compute`, for any operation but `convert`, at the type of the last operand.
  ValueId apply(Op op, std::initializer_list<ValueId> operands);

  /// Opens a loop, and replaces each initial value with the variable that carries it.
  CounterId begin_loop(Amount trips, std::span<ValueId> carried,
                       std::optional<VaryingTrips> varying = std::nullopt);

  /// The same, for a loop or a branch whose condition is the first of `carried`.
  void begin_loop(Control control, std::span<ValueId> carried);

  /// Closes the innermost loop, and replaces each next value with the variable that holds it.
  void end_loop(std::span<ValueId> carried);

  const Value& value(ValueId id) const { return kernel_.values[id]; }

  /// Over the axes and loops so far.
  std::array<Amount, 2> range_of(const Index& index) const { return affine_range(kernel_, index); }

  /// The kernel, without what no store and no guard needs.
  Kernel finish() &&;

  /// With that left in.
  Kernel finish_unpruned() &&;

 private:
  /// The kernel's body, or an open loop.
  struct Scope {
    Loop loop;
    std::unordered_map<ComputationKey, ValueId, ComputationHash> computed;
    std::map<Access, ValueId> loaded;
  };

  ValueId add_value(Value value, std::size_t depth);
  std::optional<ValueId> fold(Operation operation, std::span<const ValueId> operands);
  std::optional<ValueId> fold_constant(Operation operation, ValueId other, Bits constant,
                                       bool constant_is_first);
  void normalize(Index& index) const;

  Kernel kernel_;
  std::vector<Scope> scopes_;
  IdVector<ValueId, std::size_t> value_depth_;
  IdVector<CounterId, std::size_t> counter_depth_;
  std::map<std::pair<Type, Bits>, ValueId> constants_;
  std::unordered_map<ValueId, ValueId> negated_;
};

}  // namespace codegraph::detail
