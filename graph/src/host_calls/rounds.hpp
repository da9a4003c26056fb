// Which leg each node is in. Requests that need none of one another's answers share a round.
#pragma once

#include "host_calls/flatten.hpp"

namespace codegraph::detail {

struct Rounds {
  static constexpr std::uint32_t unneeded = ~0U;

  /// For each node. A `call` is in the leg that ends with its request.
  LargeArray<std::uint32_t> legs;

  /// Of each stretch. It has those after the last of the one before.
  std::vector<std::uint32_t> last_legs;

  std::uint32_t first_leg(std::size_t stretch) const {
    return stretch == 0 ? 0 : last_legs[stretch - 1] + 1;
  }
};

/// A request goes as early as it can. But one whose function `is_ordered` keeps
/// its place among all the others. What follows from answers is worked out at once, and all else
/// when it is first needed, which leaves the least to park. Guards are in the last leg.
Rounds find_rounds(const FlatGraph& flat);

}  // namespace codegraph::detail
