#pragma once

#include <optional>

#include <codegraph/ir/kernel_builder.hpp>

namespace codegraph::detail {

/// Copies a kernel into a builder. A pass overrides what it wants changed; the values and indices
/// that it is handed are already the builder's. A pass that changes the kernel's structure copies
/// it piece by piece instead, and says what each counter and carried variable is to be.
class Rewriter {
 public:
  Rewriter(const Kernel& source, KernelBuilder& builder);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  /// Copies the axes and the body.
  void copy_kernel();

  void copy_axes();

  /// Follows the binding of every axis.
  void copy_conditions();

  void copy(std::span<const Statement> block);

  /// The values with which a loop begins.
  std::vector<ValueId> initial_values(const Loop& loop);

  /// Copies a loop's body once. `carried` has its variables, and is given their next values.
  void copy_trip(const Loop& loop, std::span<ValueId> carried);

  /// From now on, a counter stands for an index in the builder's terms.
  void bind(CounterId counter, Index value) { counters_[counter] = std::move(value); }
  void bind(const Loop& loop, std::span<const ValueId> variables);

  ValueId translate(ValueId value);
  Index translate(const Index& index);
  std::optional<VaryingTrips> translate(const std::optional<VaryingTrips>& trips);

 protected:
  virtual ValueId compute(Operation operation, std::span<const ValueId> operands);
  virtual ValueId load(const Load& original, Access from);
  virtual void store(Access to, ValueId value);
  virtual void guard(ValueId condition, ValueId site);
  virtual void copy_loop(const Loop& loop);

  /// Whether to replace a loop of so many trips with a copy of its body for each.
  virtual bool unrolls(const Loop& loop, std::int64_t trips);

  /// What to write for an extent, a stride or an offset.
  virtual Amount restate(const Amount& amount) { return amount; }

  Type type_of(const Load& load) const { return source_.values[load.result].type; }
  const Kernel& source() const { return source_; }
  KernelBuilder& builder() { return builder_; }

 private:
  const Kernel& source_;
  KernelBuilder& builder_;
  IdVector<ValueId, ValueId> values_;
  IdVector<CounterId, Index> counters_;
};

/// The index that is just a counter.
inline Index along(CounterId counter) { return {.terms = {{counter, 1}}}; }

/// The kernel that `Pass`, a `Rewriter`, makes of `source`.
template <class Pass, class... Settings>
Kernel rewrite(const Kernel& source, Settings&&... settings) {
  KernelBuilder builder(source);
  Pass(source, builder, std::forward<Settings>(settings)...).copy_kernel();
  return std::move(builder).finish();
}

}  // namespace codegraph::detail
