#pragma once

#include <functional>

#include <codegraph/ir/itinerary.hpp>

namespace codegraph::detail {

/// Splits a safeguarded graph at its requests. The program has its arguments' buffers already.
/// `lower` is for the pieces, which have none.
void add_itinerary(ProgramData& program, const GraphData& graph,
                   const std::function<ProgramData(const GraphData&)>& lower);

}  // namespace codegraph::detail
