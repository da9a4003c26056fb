// Whether a program computes what a trace does, for all inputs.
#pragma once

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// Runs both on *fingerprints* in place of values: a result's is a 64-bit hash of its operation and
/// its operands'. So results agree only if they come from the same elements and constants by the
/// same operations in the same order, however the program was staged.
///
/// Returns the first difference, for people; or none.
std::optional<std::string> find_difference(const GraphData& trace, const ProgramData& program);

}  // namespace codegraph::detail
