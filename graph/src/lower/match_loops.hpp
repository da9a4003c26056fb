// Threads that are the same code but for the lengths of its loops.
#pragma once

#include <map>

#include "lower/reroll.hpp"

namespace codegraph::detail {

/// Where a listing has what a rolled model has.
struct LoopMatch {
  /// For each of the model's outermost loops: its first item there, and its trips, which may be 0.
  std::vector<std::uint32_t> starts;
  std::vector<std::uint32_t> trips;

  /// The column of each slot that gives one of those loops an initial value, by its use in the
  /// model.
  std::map<Use, std::uint32_t> initial_columns;

  /// The item that stands where the model's does. One in a loop is taken in the last trip.
  std::uint32_t item_for(const Rolled& model, std::uint32_t item) const;
};

/// The model's own.
LoopMatch match_itself(const Rolled& model);

/// Confirms, operand by operand, that some groups' `listing` is the model with other numbers of
/// trips in its outermost loops.
std::optional<LoopMatch> match_loops(const Rolled& model, const Listing& listing,
                                     std::span<const Group* const> groups);

}  // namespace codegraph::detail
