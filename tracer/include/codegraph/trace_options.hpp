#pragma once

#include <cstddef>

#include <codegraph/progress.hpp>

namespace codegraph {

/// How to trace. New members are only ever added at the end.
struct TraceOptions {
  /// A trace of more operations than this stops with an `Error`. 0 means `default_trace_limit()`.
  std::size_t limit = 0;

  ProgressHandler on_progress;

  /// The instances that each array among the examples holds, one after another, as in a batch. The
  /// graph has the paths that they take or, if those are too many to merge, the commonest.
  std::size_t examples = 1;
};

/// The number in the environment variable CODEGRAPH_TRACE_LIMIT, or else as many operations as can
/// be traced and lowered in the memory that this process could now get.
std::size_t default_trace_limit();

}  // namespace codegraph
