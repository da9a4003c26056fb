// Several GPU threads that share the trips of one of the program's threads.
#pragma once

#include <codegraph/ir/accumulation.hpp>

#include "schedule.hpp"

namespace codegraph::detail {

inline constexpr int warp = 32;

/// The threads in a block, unless something asks for another number.
inline constexpr int usual_block = 4 * warp;

struct Team {
  int size = 1;  ///< A power of two.

  /// Whether the members are neighbouring lanes. If not they are a warp or more apart, and
  /// neighbouring lanes run neighbouring threads.
  bool is_adjacent = true;

  /// Whether the members only work out the terms, and then take them in the serial order. If not,
  /// each totals its own trips, and the totals are combined.
  bool keeps_order = false;

  /// The loops that it shares, all among the kernel's own statements.
  std::vector<const Loop*> loops;

  int least_block() const { return is_adjacent ? size : size * warp; }

  /// The most shared memory that a block of such teams needs.
  std::int64_t shared_bytes(const Kernel& kernel, int block) const;
};

/// A team where threads are too few to fill a GPU, or where a loop reads adjacent elements and
/// neighbouring threads do not. Otherwise, one of size 1.
Team plan_team(const Context& context, const Kernel& kernel);

/// The loop's accumulation, if it is one and the arithmetic allows it any order.
std::optional<Accumulation> find_free_accumulation(const Context& context, const Kernel& kernel,
                                                   const Loop& loop);

/// Whether lanes may each total some of its trips, and then combine the totals.
bool can_total_apart(const Context& context, const Kernel& kernel, const Loop& loop);

/// Whether a block may be made to span a kernel's last axis.
bool can_span_rows(const Target& target, const Settings& settings, const CallShape& shape);

/// If a block can span the last of a kernel's two axes: the loops, each in a counted one, whose
/// totals all its lanes have in common. The lanes then take a trip each.
std::vector<const Loop*> find_loops_of_a_block(const Context& context, const Kernel& kernel);

/// Whether a kernel is so small, and in a batch, that the instances will be its parallelism.
bool batch_is_enough(const Context& context, const Kernel& kernel);

/// A loop's body, as what needs no carried variable and what does.
struct TripHalves {
  Block terms;
  Block chain;
  std::vector<ValueId> passed;  ///< From the first to the second.
};

TripHalves halve_trip(const Kernel& kernel, const Loop& loop);

}  // namespace codegraph::detail
