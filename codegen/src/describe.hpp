#pragma once

#include "context.hpp"

namespace codegraph::detail {

/// All of a module that does not depend on how its kernels are scheduled.
Module describe(const Context& context);

}  // namespace codegraph::detail
