#pragma once

#include "lower/components.hpp"

namespace codegraph::detail {

/// Work on scalar parameters alone that is no more than this is cheaper for each thread to repeat
/// than for a launch to do first.
inline constexpr int cheap_to_repeat = 48;

/// What a call computes once, from its scalar parameters.
struct Hoisted {
  /// It has the original's arguments, then one of each `Type`, to which it writes the values.
  GraphData graph;

  /// For a hoisted node that a kept node or an output uses, its element of the one for its type.
  LargeArray<std::uint32_t> element_of;
};

/// Settles the uniform nodes. Those that several threads use would join them into one (a shared
/// `dt / 2` joins every trajectory), so they are hoisted, and merged where equal; with
/// `also_costly`, so are those not cheap to repeat. The rest join the one thread that uses them.
Hoisted hoist(const GraphData& graph, std::span<const std::uint32_t> constant_numbers,
              bool also_costly, Fates& fates, Components& components);

}  // namespace codegraph::detail
