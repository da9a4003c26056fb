#pragma once

#include "plans/job.hpp"

namespace codegraph::detail::tuner {

/// Runs a job both ways from the same arrays, and says how the choice's results differ from the
/// reference's, if they do by more than the tolerance: see `TuneOptions`. Either way the arrays end
/// with the reference's results.
std::optional<std::string> find_difference(Job& job, const Choice& choice, const Choice& reference,
                                           std::optional<double> tolerance);

}  // namespace codegraph::detail::tuner
