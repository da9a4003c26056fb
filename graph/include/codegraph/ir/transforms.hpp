// Passes from a program to one that means the same.
#pragma once

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// Makes each instance one thread of one kernel. A batch has parallelism enough, and a small
/// instance is then read once and checks its guards in registers. Short loops over memory unroll,
/// which turns their tables back into constants.
ProgramData fuse_instance(ProgramData program);

/// The layout of the Codegraph paper: a first launch copies each thread's inputs, in the order of
/// use, into an aligned chunk of its own, and the kernel reads only that.
ProgramData pack_inputs(ProgramData program);

/// Makes the program's meaning hold when stores go straight to memory. It copies an argument
/// that would be overwritten before it is read, and checks every guard of an instance before any
/// store to an argument. Afterwards no guard of a kernel follows one of its stores to an argument.
ProgramData sequence_effects(ProgramData program);

/// Drops what no store and no guard needs.
void remove_unused(Kernel& kernel);

}  // namespace codegraph::detail
