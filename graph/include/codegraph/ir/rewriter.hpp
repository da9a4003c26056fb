#pragma once

#include <optional>

#include <codegraph/ir/kernel_builder.hpp>

namespace codegraph::detail {

/// Copies a kernel into a builder. A pass overrides what it wants changed; the values and indices
/// that it is handed are already the builder's.
class Rewriter {
 public:
  Rewriter(const Kernel& source, KernelBuilder& builder);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  /// Copies the axes and the body.
  void copy_kernel();

 protected:
  virtual ValueId compute(Operation operation, std::span<const ValueId> operands);
  virtual ValueId load(const Load& original, Access from);
  virtual void store(Access to, ValueId value);
  virtual void guard(ValueId condition, ValueId site);

  /// Whether to replace a loop with a copy of its body for each trip.
  virtual bool unrolls(const Loop& loop);

  Index translate(const Index& index);
  Type type_of(const Load& load) const { return source_.values[load.result].type; }
  const Kernel& source() const { return source_; }
  KernelBuilder& builder() { return builder_; }

 private:
  ValueId translate(ValueId value);
  void copy(const Block& block);
  void copy(const Loop& loop);

  const Kernel& source_;
  KernelBuilder& builder_;
  IdVector<ValueId, ValueId> values_;

  /// The builder's counter, or the trip of a loop that is being unrolled.
  IdVector<CounterId, std::variant<CounterId, std::int64_t>> counters_;
};

/// The kernel that `Pass`, a `Rewriter`, makes of `source`.
template <class Pass, class... Settings>
Kernel rewrite(const Kernel& source, Settings&&... settings) {
  KernelBuilder builder;
  Pass(source, builder, std::forward<Settings>(settings)...).copy_kernel();
  Kernel kernel = std::move(builder).finish();
  kernel.per_instance = source.per_instance;
  kernel.skips_failed = source.skips_failed;
  return kernel;
}

}  // namespace codegraph::detail
