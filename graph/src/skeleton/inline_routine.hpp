#pragma once

#include <functional>

#include <codegraph/ir/kernel_builder.hpp>
#include <codegraph/ir/skeleton_program.hpp>

namespace codegraph::detail {

/// What stands for one of a routine's arguments, in the kernel that is being built.
struct Supply {
  std::function<ValueId(const Index& element)> load;

  /// Whether a loop that loads from it is better unrolled.
  bool prefers_constants = false;

  /// Of an open array's last index: the array's length.
  std::optional<Amount> length;
};

/// Makes values of counters and sizes.
class Counting {
 public:
  explicit Counting(ProgramData& program);

  /// The type is int32 or int64.
  ValueId value_of(KernelBuilder& builder, Type type, const Index& index) const;

 private:
  BufferId narrow_;
  BufferId wide_;
};

/// A routine whose tables and sites have been added to a program, so that its kernels may call it.
class Callee {
 public:
  Callee(const Routine& routine, ProgramData& program, const Counting& counting);

  /// Copies it into a kernel, and returns its results. `instance` gives the int64 for
  /// `Op::instance`.
  std::vector<ValueId> call(KernelBuilder& builder, std::span<const Supply> supplies,
                            const std::function<ValueId()>& instance) const;

 private:
  class Inliner;

  const Routine& routine_;
  const Counting& counting_;
  IdVector<BufferId, BufferId> tables_;
  std::size_t first_site_;
};

}  // namespace codegraph::detail
