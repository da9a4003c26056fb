// From measured points to a plan's entries.
#pragma once

#include "tuning/scoreboard.hpp"

namespace codegraph::detail::tuner {

/// The points of one place for the data, by size.
using Track = std::list<Point>;

/// Gives each point a candidate whose results are right there and that is within the threshold of
/// its best, with as few changes from one point to the next as it can. Throws `Error` if a point
/// has none.
std::vector<Candidate> cover(Track& track, Scoreboard& scores, double threshold);

/// Adds the entries of one member. Sizes that the points say nothing of are left to `auto`.
void add_entries(const Track& track, std::span<const Candidate> chosen, std::size_t member,
                 Plan& plan);

}  // namespace codegraph::detail::tuner
