// Loops whose trips need not run in order.
#pragma once

#include <optional>
#include <vector>

#include <codegraph/ir/kernel_builder.hpp>
#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// An operation that is associative and commutative, rounding aside.
struct Combiner {
  /// Of a total and a term. A comparison stands for "the term if it compares so, else the total",
  /// which is how `min` and `max` are traced.
  Operation operation;

  /// Of a comparison: whether the total is its first operand, as in `max`.
  bool total_first = false;

  bool chooses() const { return Operation::compares(operation.op()); }
  Type type() const { return operation.operands(); }

  /// The total that any term replaces.
  Bits identity() const;

  ValueId combine(KernelBuilder& builder, ValueId total, ValueId term) const;

  friend bool operator==(const Combiner&, const Combiner&) = default;
};

/// A loop in which each carried variable only takes in terms that depend on none of them.
struct Accumulation {
  std::vector<Combiner> combiners;  ///< One for each variable.

  /// Whether the running totals are used, and not only the last.
  bool is_scan = false;

  /// Whether another order gives the same bits.
  bool is_exact() const;
};

std::optional<Accumulation> find_accumulation(const Kernel& kernel, const Loop& loop);

/// How to share a loop's trips among new threads: in `pieces` runs of consecutive trips, each dealt
/// out in turn to `lanes` threads. Trips that are left over stay with the original thread.
struct LoopSplit {
  std::int64_t pieces = 1;
  std::int64_t lanes = 1;  ///< 1 for a scan.

  /// Where the trips depend on the sizes, those numbers are for the typical ones. At others there
  /// are as many pieces, or none if the trips are too few; or else the pieces are as long.
  bool keeps_length = false;
};

/// Splits an accumulation of constant length, which is one of the kernel's own statements. Returns
/// kernels that must run in order: one that totals each share, one that combines those totals and
/// does the rest, and for a scan one that runs each share from its starting total.
std::vector<Kernel> split_loop(ProgramData& program, const Kernel& kernel, std::size_t statement,
                               const Accumulation& accumulation, LoopSplit split);

/// The same for a reduction whose length varies, in a kernel of one axis and one width: each
/// thread's trips are cut into shares of at most `longest`.
std::vector<Kernel> split_varying_loop(ProgramData& program, const Kernel& kernel,
                                       std::size_t statement, const Accumulation& accumulation,
                                       std::int64_t longest);

}  // namespace codegraph::detail
