#pragma once

#include "lower/groups.hpp"
#include "lower/reroll.hpp"
#include "lower/tables.hpp"

namespace codegraph::detail {

/// The kernel that runs every thread of a group.
Kernel build_kernel(const Analysis& analysis, const Group& group, const Rolled& rolled,
                    Tables& tables);

}  // namespace codegraph::detail
