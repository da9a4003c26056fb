// The skeletons beside their rivals, on either kind of machine.
#pragma once

#include "baselines/skeletons.hpp"
#include "results.hpp"
#include "work.hpp"

namespace bench {

struct SkeletonBench {
  std::string backend;
  std::string rival_name;

  /// Gives the time of one call of each.
  std::function<std::vector<double>(const std::vector<Action>&)> race;

  /// The most that a skeleton's time may be, over its rival's.
  double goal;
  double goal_of_scan;
  double goal_of_filter;
};

/// Map, Reduce, MapReduce and Scan, on so many floats.
void measure_vectors(Results& results, const SkeletonBench& bench, std::size_t size,
                     const SkeletonRivals& rivals);

/// Three maps in one call, and in three.
void measure_fusion(Results& results, const SkeletonBench& bench, std::size_t size);

/// A 5 x 5 MapOverlap.
void measure_filter(Results& results, const SkeletonBench& bench, int side, const Rivals& rivals);

}  // namespace bench
