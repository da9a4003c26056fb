#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <codegraph/host_signature.hpp>
#include <codegraph/math_mode.hpp>
#include <codegraph/tiles.hpp>
#include <codegraph/trace_options.hpp>

namespace codegraph {

/// Where a kernel's threads read their inputs.
enum class Inputs : std::uint8_t {
  /// From the caller's arrays.
  in_place,
  /// From an aligned chunk each, which a first launch fills: the layout of the Codegraph paper.
  /// It is there for comparison, and is slower.
  packed
};

/// How to compile. New members are only ever added at the end.
struct Options {
  /// `auto`, `interpreter`, `serial`, `openmp`, `cuda` or `opencl`. `cuda:1` names a device.
  /// `cuda:0,1`, `opencl:all` and `cuda+openmp` share each call among several.
  std::string backend = "auto";

  Math math = Math::exact;
  Inputs inputs = Inputs::in_place;

  /// Whether to wait for each launch and time it, for `Report::launch_seconds`.
  bool profile = false;

  /// For `jit`. `compile` uses its `on_progress`.
  TraceOptions tracing;

  /// How often `jit` may compile again to take in new paths. With 0 it learns nothing.
  std::size_t recompilations = 24;

  Tiles tiles;

  /// For `compile`: each takes the place of the graph's function of its name. A graph from a file
  /// needs all of its own here.
  std::vector<AnyHostFunction> host_functions;
};

}  // namespace codegraph
