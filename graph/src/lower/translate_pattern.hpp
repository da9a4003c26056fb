#pragma once

#include <codegraph/ir/kernel_builder.hpp>

#include "lower/analysis.hpp"
#include "lower/patterns.hpp"
#include "lower/tables.hpp"

namespace codegraph::detail {

/// Says what a pattern's slots and loops are in one kernel.
class Slots {
 public:
  /// How a loop is to be written.
  struct Nest {
    /// Outermost first; none for one trip. A loop that runs over the rows of a matrix without a
    /// break, say, is affine only as two. If it varies there is one, which is the most trips.
    std::vector<std::int64_t> extents;
    std::optional<VaryingTrips> varying;
  };

  Slots() = default;
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;
  virtual ~Slots() = default;

  /// None if no thread has any trips.
  virtual std::optional<Nest> plan(const RolledLoop& loop) const = 0;

  /// Until `leave`, slots are read inside this loop, whose counters have the extents of `plan`.
  virtual void enter(const RolledLoop& loop, std::span<const CounterId> counters,
                     const Nest& nest) = 0;
  virtual void leave(std::size_t counters) = 0;

  virtual ValueId constant(std::size_t slot) = 0;
  virtual Access element(std::size_t slot) = 0;
};

/// Writes a pattern's code as the body of a kernel.
void translate_pattern(const Analysis& analysis, const Pattern& pattern, Slots& slots,
                       Tables& tables, KernelBuilder& builder);

}  // namespace codegraph::detail
