#pragma once

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// A place that this thread's stack will return to, and the next few after it.
std::vector<CodeAddress> calls_from(const void* address);

}  // namespace codegraph::detail
