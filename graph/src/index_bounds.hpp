#pragma once

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// Whether every index of a well-formed kernel comes from counters and tables alone and lies inside
/// its buffer, and every varying extent is within its counter's.
bool stays_in_bounds(const ProgramData& program, const Kernel& kernel);

}  // namespace codegraph::detail
