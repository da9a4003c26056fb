#pragma once

#include <codegraph/ir/program_data.hpp>
#include <codegraph/ir/progress_meter.hpp>

#include "lower/analysis.hpp"
#include "lower/threads.hpp"

namespace codegraph::detail {

/// Lowers a graph in the way that should run fastest, of those whose code is short: with its
/// components as `threads`, or cut into stages. `program` has the buffers that it reads and writes.
ProgramData lower_with_best_cut(Analysis& analysis, Threads threads, const ProgramData& program,
                                bool per_instance, ProgressMeter& progress);

}  // namespace codegraph::detail
