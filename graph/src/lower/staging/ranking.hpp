#pragma once

#include <functional>
#include <optional>

#include <codegraph/ir/progress_meter.hpp>

#include "lower/analysis.hpp"
#include "lower/staging/fusion.hpp"

namespace codegraph::detail {

/// A way to stage a graph.
struct Candidate {
  std::function<Staging()> make;
  double time;  ///< Infinite if it was not worth estimating.
  double score;
  std::optional<Staging> staging;  ///< What `make` gives. It is large, so only the first keeps it.
};

/// The ways to stage a graph, and leaving it uncut, best first. A cut must be clearly faster than
/// none, and than the more natural cuts before it.
std::vector<Candidate> rank_cuts(const Analysis& analysis, const Estimate& uncut,
                                 ProgressMeter& progress);

}  // namespace codegraph::detail
