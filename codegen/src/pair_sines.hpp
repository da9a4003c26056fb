// A sine and a cosine of one angle are mostly the same work, which a dialect may do once.
#pragma once

#include <codegraph/ir/kernel.hpp>

namespace codegraph::detail {

/// Of a sine, the cosine of the same angle among these statements, or the reverse; or null.
const Compute* find_companion(std::span<const Statement> block, const Compute& compute);

/// Where a trip takes one of the two of a variable, and the other of that variable's next value,
/// as Newton's method does, moves the first to the trip before and carries its result.
void pair_sines(Kernel& kernel);

}  // namespace codegraph::detail
