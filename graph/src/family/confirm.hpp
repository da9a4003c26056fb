#pragma once

#include "family/probes.hpp"

namespace codegraph::detail {

/// Traces at sizes that the fit has not seen, and requires the family's program to give every
/// result there: near the probes, far above them, at a power of two, with each size far the
/// largest, and at all the small ones. A size that the family refuses is not traced.
///
/// Fills in `confirmed`, and raises a `least` where only the very smallest sizes differ. Returns
/// the first other difference.
std::optional<std::string> confirm(FamilyData& family, const ErasedTracer& tracer,
                                   const FamilyOptions& options, const DeadWork& dead_work);

}  // namespace codegraph::detail
