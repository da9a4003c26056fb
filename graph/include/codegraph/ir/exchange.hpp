// Graphs in the formats that other tools read and write. docs/files.md says what they must have.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// Give a graph that verifies, or throw an `Error` that names the line, the node and the cause.
GraphData import_dot(std::string_view utf8);
GraphData import_graphml(std::string_view file);

/// `locations` has the text of each site. They throw `Error` for a name that would not come back.
std::string export_dot(const GraphData& graph, std::span<const std::string> locations);
std::string export_graphml(const GraphData& graph, std::span<const std::string> locations);

}  // namespace codegraph::detail
