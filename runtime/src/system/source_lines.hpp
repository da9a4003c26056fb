#pragma once

#include <string>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// Where a guard is in the user's code: a file and a line if it was built with debug information,
/// else a function, else an address. It asks binutils' addr2line, once for each site.
std::string source_line(const GuardSite& site);

}  // namespace codegraph::detail
