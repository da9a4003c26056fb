#pragma once

#include <codegraph/ir/evaluate.hpp>
#include <codegraph/trace.hpp>

namespace codegraph::detail {

/// Runs one instance of a body on the host, on traced types but recording nothing. Returns false if
/// an integer division by zero reaches a guard or an output. It writes only if it returns true.
bool run_on_host(const ErasedBody& body, std::span<const Argument> arguments,
                 std::span<const HostArray> arrays, std::size_t instance);

}  // namespace codegraph::detail
