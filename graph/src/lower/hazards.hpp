#pragma once

#include <codegraph/ir/program_data.hpp>

#include "lower/parts.hpp"

namespace codegraph::detail {

/// Marks the arguments that cannot be updated in place: those with an element that is read after it
/// is written, or that one thread of a stage writes and another reads.
void mark_hazards(const GraphData& graph, const StagedParts& stages, ProgramData& program);

}  // namespace codegraph::detail
