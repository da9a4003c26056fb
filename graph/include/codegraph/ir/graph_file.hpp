// A graph as the bytes of a .cgraph file. docs/files.md has the format.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// An address means nothing once its program is rebuilt, so each site is stored as its entry of
/// `locations`.
std::string encode(const GraphData& graph, std::span<const std::string> locations);

/// Gives a graph that verifies, or throws an `Error` that says what is wrong with the file.
GraphData decode(std::string_view file);

}  // namespace codegraph::detail
