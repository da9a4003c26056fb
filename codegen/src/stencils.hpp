#pragma once

#include "context.hpp"

namespace codegraph::detail {

/// Where threads of neighbouring rows load many of the same elements, or in a transpose touch the
/// same cache lines, has one thread run a few rows, so that it takes each once. The rows that are
/// left over become a kernel of their own.
void share_neighbours(const Context& context, Stage& stage);

}  // namespace codegraph::detail
