#pragma once

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

/// Makes parallel reductions and scans of the accumulations whose order is free, wherever their
/// kernels would otherwise leave cores or lanes idle. The shares are fixed here, so bits repeat.
void split_accumulations(ProgramData& program, const Target& target, const Settings& settings,
                         const CallShape& shape);

}  // namespace codegraph::detail
