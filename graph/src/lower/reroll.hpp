#pragma once

#include "lower/loops.hpp"

namespace codegraph::detail {

struct Rolled {
  Listing listing;
  std::vector<RolledLoop> loops;  ///< In order.
};

/// Finds the loops of a group's threads, nested ones too, so that code grows with the structure of
/// the program and not with the length of its trace.
///
/// It takes the middle item of a range, and the repeat through it that saves most. That is the
/// outermost loop there, so chance repeats within a trip cannot hide it. It then searches what lies
/// before the loop, after it, and in its last trip. The search has a budget linear in the length.
Rolled reroll(const Group& group);

}  // namespace codegraph::detail
