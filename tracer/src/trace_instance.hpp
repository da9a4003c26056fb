#pragma once

#include <codegraph/ir/explorer.hpp>

namespace codegraph::detail {

/// Runs the body once, on one instance of these arrays, and returns what it did.
GraphData trace_instance(const TraceOptions& options, const ErasedBody& body,
                         std::span<const Argument> arguments, std::span<const HostArray> arrays,
                         std::size_t instance, KnownSites& sites, const CallContext& context = {});

}  // namespace codegraph::detail
