#pragma once

#include <codegraph/ir/family_data.hpp>

namespace codegraph::detail {

/// The family's program at these sizes. Throws an `Error` that says why, if it has none.
ProgramData instantiate(const FamilyData& family, const Sizes& sizes);

/// About how many operations, and elements of arguments, a trace at these sizes would have.
struct TraceLength {
  double operations = 0;
  double elements = 0;
};
TraceLength estimate_trace(const ProgramData& program, const Sizes& sizes);

}  // namespace codegraph::detail
