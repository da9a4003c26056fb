#pragma once

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

/// Where a light stencil sweeps again and again over an array that no cache holds, has a GPU do two
/// sweeps in each pass through memory. Inside the grid, a thread works out afresh what it needs of
/// the first. Only the rim of that sweep is stored, in one more array. No result changes.
void pair_sweeps(ProgramData& program, const Target& target, const Settings& settings,
                 const CallShape& shape);

}  // namespace codegraph::detail
