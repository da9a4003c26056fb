#pragma once

#include <filesystem>

#include <codegraph/graph.hpp>

namespace codegraph {

/// Writes a graph, with its guards and their source lines, to a file that by custom ends in
/// ".cgraph". The file appears whole or not at all: after an `Error`, an earlier one is untouched.
void save(const Graph& graph, const std::filesystem::path& path);

/// Reads what `save` wrote, on any machine. Throws an `Error` that names the file and the cause if
/// it is missing, damaged or from a later version.
Graph load(const std::filesystem::path& path);

}  // namespace codegraph
