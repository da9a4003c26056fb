#pragma once

#include <filesystem>
#include <variant>

#include <codegraph/family.hpp>
#include <codegraph/graph.hpp>
#include <codegraph/program.hpp>

namespace codegraph {

/// Writes a file, with the guards and their source lines. A graph goes into DOT if the name ends in
/// ".dot" or ".gv", and into GraphML if it ends in ".graphml" or ".xml". Any other name gets
/// codegraph's own format, and by custom ends in ".cgraph". The file appears whole or not at all:
/// after an `Error`, an earlier one is untouched.
void save(const Graph& graph, const std::filesystem::path& path);
void save(const Program& program, const std::filesystem::path& path);
void save(const Family& family, const std::filesystem::path& path);

/// Whatever a file may hold.
using Saved = std::variant<Graph, Program, Family>;

/// Reads what `save` wrote, on any machine, or a graph from another tool. `T` is `Graph`,
/// `Program`, `Family`, or `Saved` for any of them. Throws an `Error` that names the file and the
/// cause if it is missing, damaged or from a later version, or holds something else.
template <class T = Graph>
  requires std::constructible_from<Saved, T>
T load(const std::filesystem::path& path);

}  // namespace codegraph
