#pragma once

#include "lower/staging/fusion.hpp"

namespace codegraph::detail {

/// Cuts take no notice of loops and branches, which cannot be cut. This moves each to the latest
/// stage of any part of it, and what follows it as far as it must go.
void join_regions(const GraphData& graph, const Fates& fates, Staging& staging);

}  // namespace codegraph::detail
