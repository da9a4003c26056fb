// Operands that many threads have in common, because they do not depend on some axis.
#pragma once

#include "schedule.hpp"

namespace codegraph::detail {

/// A kernel as a grid of threads, each of which runs one loop. In a trip, every operand is the same
/// along a row of the grid or along a column, so a tile of threads needs far fewer than it uses.
struct Reuse {
  /// The operands that depend on the trip, and of the grid's axes on this one alone.
  struct Side {
    std::optional<CounterId> axis;
    std::vector<ValueId> operands;

    /// Of a side that has an axis.
    CounterId counter() const { return axis.value_or(CounterId()); }
  };

  Side rows;     ///< It has no axis if the grid is one row.
  Side columns;  ///< Neighbouring lanes are neighbouring columns.
  Side common;   ///< It has no axis.

  /// The other axes, outermost first. There is a grid for each point of them.
  std::vector<Axis> layers;

  const Loop* loop = nullptr;

  /// The rest of a trip, which has no loads.
  Block core;

  /// What the core reads from before the loop: what differs among the threads of a grid, and what
  /// does not.
  std::vector<ValueId> held;
  std::vector<ValueId> uniform;

  /// The loop's variables, then `held`: all that a thread keeps from trip to trip.
  std::vector<ValueId> state() const;

  /// The values with which those begin.
  std::vector<ValueId> initial_state() const;
};

/// The way to tile a kernel, if it has one and, unless the settings insist, is large enough to
/// gain.
std::optional<Reuse> find_reuse(const Context& context, const Kernel& kernel);

/// Whether a kernel's loads would stay in their arrays even if every counter took every value.
bool loads_stay_inside(const Context& context, const Kernel& kernel);

/// The statements, from before the loop and in it, that give these values.
Block statements_for(const Kernel& kernel, const Reuse& reuse, std::span<const ValueId> values);

/// The statements that make a thread's stores, given the variables that its loop ends with.
Block statements_after(const Kernel& kernel, const Reuse& reuse);

/// Whether a side's loads are adjacent from trip to trip, rather than along its axis.
bool runs_along_trips(const Context& context, const Kernel& kernel, const Reuse& reuse,
                      const Reuse::Side& side);

/// Of one of each.
int bytes_of(const Kernel& kernel, std::span<const ValueId> values);

/// The threads along a side: one, if it has no axis.
std::int64_t extent_of(const Kernel& kernel, const Reuse::Side& side);

}  // namespace codegraph::detail
