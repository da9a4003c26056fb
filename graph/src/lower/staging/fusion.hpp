#pragma once

#include "lower/staging/cuts.hpp"
#include "lower/staging/estimate.hpp"

namespace codegraph::detail {

/// Each node's stage. Within one, the connected components are the threads.
struct Staging {
  LargeArray<std::uint32_t> stage_of;  ///< Empty if there is only one.
  std::uint32_t stages = 1;
  Estimate estimate;
  LargeArray<std::uint32_t> roots;  ///< If the components are known: a node of each node's.
};

/// Makes stages of levels. A level joins the stage before it unless that would make one thread of
/// many, multiply the classes of thread, or leave a thread holding an array's worth of values.
/// None of that depends on how many threads there are, so a problem stages alike at any size.
Staging fuse_levels(const GraphData& graph, const Fates& fates, const LargeArray<Marks>& marks,
                    Levels levels);

/// Makes a stage of each level, taking its threads to be single operations.
Staging keep_levels(const GraphData& graph, const Fates& fates, Levels levels);

}  // namespace codegraph::detail
