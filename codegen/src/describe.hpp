#pragma once

#include "context.hpp"

namespace codegraph::detail {

/// All of a module that does not depend on how its kernels are scheduled.
Module describe(const Context& context);

/// Every formula that the kernels of an open program work out.
std::vector<Amount> list_open_amounts(const ProgramData& program);

}  // namespace codegraph::detail
