// Loops, as ranges of a listing.
#pragma once

#include <optional>
#include <vector>

#include "lower/shape.hpp"

namespace codegraph::detail {

/// The value that the item at `offset` in a trip had `distance` trips ago.
struct Carry {
  std::uint32_t offset;
  std::uint32_t distance;

  /// An operand, in one of the first trips, that has its value from before the loop. None if only
  /// what follows the loop needs it.
  std::optional<Use> initial;
};

/// `trips` runs of `period` items. The last trip stands for all, and holds the inner loops.
struct RolledLoop {
  std::uint32_t start = 0;
  std::uint32_t period = 0;
  std::uint32_t trips = 0;

  /// By offset, then by distance, with every distance up to each one's.
  std::vector<Carry> carries;

  std::vector<RolledLoop> inner;

  /// Whether it is a loop only because some slots happen to be equal in every thread of its shape.
  bool relies_on_slots = false;

  std::uint32_t end() const { return start + period * trips; }
  std::uint32_t last_trip() const { return end() - period; }

  /// The items that rolling it saves, inner loops apart.
  std::uint32_t saved() const { return last_trip() - start; }
};

/// The items that rolling them saves, with their inner loops.
std::size_t saved_by(const std::vector<RolledLoop>& loops);

/// The loops around some place in a listing, outermost first.
using LoopNest = std::vector<const RolledLoop*>;

/// The column of a slot in each trip of the loops around it, in the order that they run.
std::vector<std::uint32_t> columns_of(const Listing& listing, const LoopNest& nest, Use slot);

/// Confirms, operand by operand, that a range is a loop in every thread of a shape, and finds what
/// it carries. Each operand must be the same kind in every trip: a slot of one buffer, a value from
/// before the loop, or a value from a fixed place in this trip or an earlier one.
class LoopChecker {
 public:
  /// `last_uses` has, for each item, the last item that needs it.
  LoopChecker(std::span<const Group* const> groups, const Listing& listing,
              const LargeArray<std::uint32_t>& last_uses, const LoopNest& nest)
      : groups_(groups), listing_(listing), last_uses_(last_uses), nest_(nest) {}

  /// Fills in `loop.carries`, or returns the first trip that does not fit.
  std::optional<std::uint32_t> find_misfit(RolledLoop& loop) const;

 private:
  class Carries;

  bool keeps_regions_whole(std::uint32_t item, std::array<std::uint32_t, 2> trip) const;
  bool fits(RolledLoop& loop, std::uint32_t trip, Use model, Carries& carries) const;
  bool is_same_value(Use a, Use b) const;

  std::span<const Group* const> groups_;
  const Listing& listing_;
  const LargeArray<std::uint32_t>& last_uses_;
  const LoopNest& nest_;
};

}  // namespace codegraph::detail
