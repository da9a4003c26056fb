#pragma once

#include "lower/analysis.hpp"
#include "lower/tables.hpp"
#include "lower/turns.hpp"

namespace codegraph::detail {

/// The buffer that holds the temporaries of each type.
using Arenas = std::array<BufferId, type_count>;

/// The kernel that runs these threads.
Kernel build_kernel(const Analysis& analysis, const Turns& turns, const Arenas& arenas,
                    Tables& tables);

}  // namespace codegraph::detail
