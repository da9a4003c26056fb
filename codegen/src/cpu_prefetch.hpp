#pragma once

#include "reuse.hpp"
#include "schedule.hpp"

namespace codegraph::detail {

/// What the threads of the next row will touch and those of this row do not, if it is worth asking
/// for now. A processor takes a while to notice each new stream, and forgets it at a page's end.
std::vector<Access> wanted_by_next_row(const Context& context, const Kernel& kernel,
                                       const Schedule& schedule);

/// What packing a row of a tile reads anew at each trip.
std::vector<Access> wanted_by_packing(const Context& context, const Kernel& kernel,
                                      const Reuse& reuse);

}  // namespace codegraph::detail
