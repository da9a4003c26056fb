// Kernels have vectors of their own, but the compiler's vectoriser may find more in what runs a
// lane at a time. That of g++ 12 changes results. Where one lane subtracts and its neighbour adds,
// it fuses products even under -ffp-contract=off, and it drops a rounding to float32 that is
// widened again. So it is turned off, except for arithmetic that leaves it nothing to rewrite.
#pragma once

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

bool is_safe_for_vectoriser(const ProgramData& program, Math math);

}  // namespace codegraph::detail
