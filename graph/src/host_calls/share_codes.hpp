// The trips of a plain loop whose requests depend on one another are each a leg. They must not each
// be compiled.
#pragma once

#include "host_calls/cut_legs.hpp"

namespace codegraph::detail {

/// Returns one graph for all the legs that have the same operations, and sets each leg's code, turn
/// and moves. Where their constants or the elements that they read differ, the graph looks those up
/// by the turn. Where they park a value in different words, it uses a spare one, and a move
/// follows. `model` is the graph that they were cut from.
std::vector<GraphData> share_codes(LegDrafts& drafts, const GraphData& model);

}  // namespace codegraph::detail
