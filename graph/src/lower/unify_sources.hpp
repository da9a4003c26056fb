#pragma once

#include "lower/groups.hpp"

namespace codegraph::detail {

/// Merges the groups of a stage that differ only in where some operands come from. A stencil's
/// threads read the last sweep, but those at an edge read the fixed border in some places, which
/// would make nine kernels. The border becomes imports instead: temporaries that are copied in.
/// The same is done among the trips of a loop, which then rolls.
void unify_sources(Grouping& grouping);

}  // namespace codegraph::detail
