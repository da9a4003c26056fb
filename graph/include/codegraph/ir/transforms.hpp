// Passes from a program to one that means the same.
#pragma once

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// All of a stage as one thread. A batch has parallelism enough, and a small instance is then read
/// once and checks its guards in registers. Short loops over memory unroll, which turns their
/// tables back into constants.
Kernel fuse_kernels(const ProgramData& program, const Stage& stage);

/// Has each thread do the work of all its neighbours along an axis, with their loops run as one, so
/// that what they have in common is done once. No loop's length may vary along that axis.
Kernel jam_axis(const Kernel& kernel, CounterId axis);

/// The layout of the Codegraph paper: a first launch copies each thread's inputs, in the order of
/// use, into an aligned chunk of its own, and the kernel reads only that.
ProgramData pack_inputs(ProgramData program);

/// Makes the program's meaning hold when stores go straight to memory. It copies an argument
/// that would be overwritten before it is read, and checks every guard of an instance before any
/// store to an argument. Afterwards no guard of a kernel follows one of its stores to an argument.
ProgramData sequence_effects(ProgramData program);

/// Has `Op::instance` count from a number that the caller gives, so that a call may be any part of
/// a batch. If a kernel has that operation, the program gets a buffer of `Storage::origin`.
void count_from_origin(ProgramData& program);

/// In a loop that does not change `h`, turns `h * (c * x)` into `(h * c) * x` where `c` is a
/// constant and `c * x` is then not needed. This rounds differently. Rewriting the kernel then
/// hoists the new factor.
void merge_factors(Kernel& kernel);

/// Drops what no store and no guard needs.
void remove_unused(Kernel& kernel);

}  // namespace codegraph::detail
