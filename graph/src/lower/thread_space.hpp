#pragma once

#include <codegraph/ir/kernel_builder.hpp>

#include "lower/affine_fit.hpp"
#include "lower/tables.hpp"
#include "lower/turns.hpp"

namespace codegraph::detail {

/// A counter, as one dimension of a slot's values.
struct Direction {
  CounterId counter;
  std::int64_t extent;

  /// Whether its values are counted from the turn's first thread, so that it can have no stride.
  bool is_uneven = false;
};

/// The threads of one kernel, and the axes that they lie along.
class ThreadSpace {
 public:
  /// Gives the kernel its turn and its axes.
  ThreadSpace(const Turns& turns, Tables& tables, KernelBuilder& builder);

  const Turns& turns() const { return turns_; }
  const Pattern& pattern() const { return *turns_.pattern; }

  /// Those of the first turn, or if turns are uneven of all.
  std::span<const Row> rows() const { return rows_; }

  std::optional<CounterId> turn() const { return turn_; }

  /// Outermost first. Where a loop's length varies it does so along the first alone.
  std::span<const Direction> axes() const { return axes_; }

  /// The rows for each point of the first axis.
  std::size_t block() const {
    return rows_.size() / static_cast<std::size_t>(axes_.front().extent);
  }

  /// Whether threads differ in their trips of an outermost loop.
  bool varies(std::size_t loop) const { return varies_[loop]; }

  /// Adds to an index the term for one axis of a table.
  void add_term(Index& index, const Direction& axis, std::int64_t stride) const;

  /// The axes that some slots need, given each slot's values. Indices have the first say.
  template <class ValuesOf>
  std::vector<std::int64_t> find_extents(std::size_t length, ValuesOf values_of) const {
    AxisFinder finder(length);
    for (const bool constants : {false, true}) {
      for (std::size_t slot = 0; slot < pattern().slots.size(); ++slot) {
        if (pattern().slots[slot].operand.is_constant() != constants) continue;
        const std::span<const std::uint32_t> values = values_of(slot);
        if (!values.empty()) finder.add(values, constants);
      }
    }
    return finder.extents();
  }

 private:
  void join_turns(Tables& tables, KernelBuilder& builder);
  std::vector<std::int64_t> find_thread_extents() const;

  const Turns& turns_;
  std::vector<Row> all_turns_;
  std::span<const Row> rows_;
  std::vector<bool> varies_;
  std::optional<CounterId> turn_;
  std::optional<ValueId> first_thread_;  ///< Of an uneven turn, among the rows.
  std::vector<Direction> axes_;
};

}  // namespace codegraph::detail
