#pragma once

#include "lower/temporaries/layout.hpp"

namespace codegraph::detail {

/// Places the imports, and returns the groups of threads that copy them in.
///
/// Where most threads read an operand from a plane, and the rest from elsewhere, what those read is
/// copied to where the stride would have them look. Such a ghost is written once if it never
/// changes, as a fixed border does not, and otherwise just before each stage that reads it.
std::deque<Group> add_copies(Grouping& grouping, const StagedParts& stages, Layout& layout);

}  // namespace codegraph::detail
