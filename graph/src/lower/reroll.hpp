#pragma once

#include "lower/loops.hpp"

namespace codegraph::detail {

struct Rolled {
  const Shape* shape;
  std::optional<Listing>
      stores_inline;              ///< If the loops are ranges of this, and not of the shape's.
  std::vector<RolledLoop> loops;  ///< In order.

  const Listing& listing() const { return stores_inline ? *stores_inline : shape->listing; }
};

/// Which loops to roll: those that pay for any table they need, and any outermost one that has
/// `sure_trips`. One with fewer than `fewest_trips` is rolled only if it is long.
struct Loops {
  std::uint32_t sure_trips;
  std::uint32_t fewest_trips = 0;

  static constexpr Loops worthwhile() { return {~0U}; }
  static constexpr Loops all() { return {0}; }
};

/// Finds the loops of some groups' one shape, nested ones too, so that code grows with the
/// structure of the program and not with the length of its trace.
///
/// It takes the middle item of a range, and the repeat through it that saves most. That is the
/// outermost loop there, so chance repeats within a trip cannot hide it. It then searches what lies
/// before the loop, after it, and in its last trip. The search has a budget linear in the length.
Rolled reroll(std::span<const Group* const> groups, Loops wanted);

}  // namespace codegraph::detail
