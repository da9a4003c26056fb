#pragma once

#include "family/probes.hpp"
#include "family/sketch.hpp"

namespace codegraph::detail {

struct Fitted {
  Sketch sketch;  ///< Open, with the first probe for its typical sizes.
  std::vector<Sizes> sizes;
};

/// Sketches the probes, requires one outline of them, and finds for each amount the polynomial in
/// the sizes that gives its values, in exact arithmetic. Throws `Misfit`.
Fitted fit(Probes& probes, const GrowingEdges& edges, const Method& method,
           const FamilyData& family);

}  // namespace codegraph::detail
