// Sources to check into a build, which then needs nothing of codegraph.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <codegraph/family.hpp>
#include <codegraph/math_mode.hpp>
#include <codegraph/tiles.hpp>

namespace codegraph {

/// What to emit. New members are only ever added at the end.
struct EmitOptions {
  /// `openmp`, `cuda` or `opencl`.
  std::string target = "openmp";

  /// Of the function and of its files.
  std::string name = "kernels";

  Math math = Math::exact;
  Tiles tiles;
};

/// A C header, and the sources that go with it.
struct Sources {
  /// Each one's text, by its name.
  std::map<std::string, std::string> files;

  /// The names of those that a directory lacks, or has with other contents.
  std::vector<std::string> stale_in(const std::filesystem::path& directory) const;

  /// Writes those, whole or not at all, and makes the directory if need be.
  void write(const std::filesystem::path& directory) const;
};

/// The same input gives the same bytes on any machine. A family's function takes its sizes.
Sources emit(const Graph& graph, const EmitOptions& options = {});
Sources emit(const Program& program, const EmitOptions& options = {});
Sources emit(const Family& family, const EmitOptions& options = {});

/// Throws the `Error` that `emit` would for a target or a name that it cannot have.
void check(const EmitOptions& options);

}  // namespace codegraph
