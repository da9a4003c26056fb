#pragma once

#include <span>
#include <string>
#include <vector>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// Where each of these guards is in the user's code: a file and a line if that was built with debug
/// information, else a function, else an address. One in a library's header is given with the
/// user's line that led there. It asks an addr2line, once for each address.
std::vector<std::string> source_lines(std::span<const GuardSite> sites);

}  // namespace codegraph::detail
