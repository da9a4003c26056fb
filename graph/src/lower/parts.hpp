#pragma once

#include <ranges>
#include <vector>

#include "lower/groups.hpp"
#include "lower/patterns.hpp"

namespace codegraph::detail {

/// A thread: its row of its group, and how to read that.
struct Row {
  std::uint32_t* slots;
  const Member* member;

  /// Threads are numbered in recorded order.
  std::uint32_t number() const { return slots[member->shape->columns]; }
};

/// One trip of one slot, in threads that have one length.
struct Column {
  std::size_t slot;
  std::size_t trip;

  std::uint32_t& in(const Row& row) const { return row.slots[row.member->columns(slot)[trip]]; }
};

/// Threads of one stage that run one pattern, and so become one kernel.
struct Part {
  const Pattern* pattern;
  std::uint32_t stage = 0;
  std::vector<Row> rows;

  /// Where lengths vary: rows come in blocks of this many, alike in length and evenly spaced.
  std::size_t block = 1;

  /// Whether its threads' loops differ in length.
  bool is_ragged() const;

  /// Calls `visit(value)`, which may change it, with a slot's value in each trip of each thread.
  template <class Visit>
  void for_each_value(std::size_t slot, Visit visit) const {
    for (const Row& row : rows) {
      for (const std::uint32_t column : row.member->columns(slot)) visit(row.slots[column]);
    }
  }

  /// The first of those, if there are any.
  std::optional<std::uint32_t> first_value(std::size_t slot) const;
};

/// The parts of each stage.
using StagedParts = std::vector<std::vector<Part>>;

/// Calls `visit(value)`, which may change it, on every load and store of a temporary.
template <class Visit>
void for_each_temporary(const StagedParts& stages, Visit visit) {
  for (const Part& part : stages | std::views::join) {
    for (std::size_t slot = 0; slot < part.pattern->slots.size(); ++slot) {
      if (part.pattern->slots[slot].operand.is_temporary()) part.for_each_value(slot, visit);
    }
  }
}

Part part_of(Group& group, const Patterns& patterns);

/// Rows are in recorded order.
StagedParts find_parts(Grouping& grouping, const Patterns& patterns);

}  // namespace codegraph::detail
