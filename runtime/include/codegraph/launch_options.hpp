#pragma once

#include <codegraph/tiles.hpp>

namespace codegraph {

/// How a back end is to run a call. A number that is 0 is chosen for you. None changes a result
/// under `Math::exact`. New members are only ever added at the end.
struct LaunchOptions {
  /// Of `openmp`: the threads to use, if the machine and `OMP_NUM_THREADS` allow so many.
  int threads = 0;

  /// Of a device: the threads in a block, which are a multiple of 32 or a smaller power of two.
  /// A tiled kernel's block follows from its tiles instead.
  int block = 0;

  /// Of a device: the most blocks to launch. They then run all the others in turn.
  int grid = 0;

  /// Of `openmp`: the instances or elements that a thread takes at a time, as it becomes free.
  int chunk = 0;

  /// Unless they are all as by default, they replace `Options::tiles`.
  Tiles tiles;

  friend bool operator==(const LaunchOptions&, const LaunchOptions&) = default;
};

}  // namespace codegraph
