// What the tuner and the advisor need of a function.
#pragma once

#include <codegraph/function.hpp>

#include "plans/job.hpp"

namespace codegraph::detail {

/// Of its latest edition.
const PlannedProgram& planned_program_of(const Function& function);

/// One that runs the same program, learns nothing, and shares nothing that calls change.
Function detached_copy_of(const Function& function);

}  // namespace codegraph::detail
