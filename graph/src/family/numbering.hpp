#pragma once

#include "family/nests.hpp"

namespace codegraph::detail {

/// Gives each point counters of its own, outermost first and none negative, in which the points are
/// affine if they lie on the lattice of one nest. If they do not, a single counter runs through
/// them all, and that is affine too wherever they are a box.
Points number_points(const Points& points);

}  // namespace codegraph::detail
