#pragma once

#include <codegraph/ir/program_data.hpp>
#include <codegraph/math_mode.hpp>
#include <codegraph/report.hpp>

namespace codegraph::detail {

/// Fills in a report's stages, work and critical path, and notes what keeps the work serial.
/// `count` is that of the call.
void add_parallelism(Report& report, const ProgramData& program, Math math, std::size_t count);

}  // namespace codegraph::detail
