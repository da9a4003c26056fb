#pragma once

#include <optional>

#include <codegraph/trace_options.hpp>

namespace codegraph::detail {

/// Stops a trace with an error before it can exhaust the machine's memory.
class TraceLimit {
 public:
  explicit TraceLimit(const TraceOptions& options);

  /// As many operations as the trace may have, up to `wanted`. Throws if that is no more than it
  /// has.
  std::size_t allow(std::size_t recorded, std::size_t wanted);

  /// Throws if the arguments' traced elements alone would not fit in memory.
  void check_elements(std::size_t elements) const;

 private:
  /// Unless it was set, it is looked up only for a long trace, since that reads files.
  std::optional<std::size_t> limit_;
  bool is_set_;
};

}  // namespace codegraph::detail
