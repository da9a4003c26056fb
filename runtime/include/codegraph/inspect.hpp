// What lowering found, with no back end: as data, and as a picture.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include <codegraph/program.hpp>

namespace codegraph {

/// Of one instance. New members are only ever added at the end, in the nested types too.
struct Structure {
  /// How the threads of a group load from an array, or store to it.
  struct Access {
    std::string array;
    bool is_store = false;

    /// From one thread to the next: `uniform`, `contiguous`, `chunked` (each has a run of its own),
    /// `strided` or `irregular`. It is `reused` if the threads along some axis all share it.
    std::string layout;

    bool operator==(const Access&) const = default;
  };

  /// Threads that have one shape, and so share a kernel's code.
  struct Group {
    std::size_t threads = 0;     ///< The most in one run of its stage.
    std::size_t operations = 0;  ///< Of a thread of average length.
    std::vector<std::size_t> axes;
    std::vector<std::size_t> loops;  ///< The most trips of each. 0 if the data decides.
    std::vector<Access> accesses;
  };

  /// Groups that may run at once.
  struct Stage {
    std::vector<Group> groups;
    std::size_t runs = 1;
    bool is_per_instance = true;  ///< If not, a call runs it once for all.
  };

  struct Guard {
    std::string location;  ///< A file and a line, if it has one.
    std::string cause;  ///< `truth`, `integer`, `real`, `division`, `index` or `division_or_index`.

    bool operator==(const Guard&) const = default;
  };

  std::vector<Argument> arguments;
  std::size_t operations = 0;  ///< In the trace.
  std::size_t threads = 0;     ///< In the widest run of a stage.
  std::size_t critical_path = 0;
  double parallelism = 0;
  std::size_t table_bytes = 0;
  std::size_t temporary_bytes = 0;
  std::vector<Stage> stages;  ///< In the order of their first runs.
  std::vector<Guard> guards;

  /// Those that it calls whose results may differ by back end, such as `sin`.
  std::vector<std::string> approximate_functions;

  std::vector<HostSignature> host_functions;
};

/// A program's arguments, threads, groups, stages and guards.
Structure inspect(const Program& program);

/// Writes an SVG picture, whole or not at all: of a small graph its threads, coloured by kernel,
/// and otherwise its stages and groups.
void draw(const Graph& graph, const std::filesystem::path& path);
void draw(const Program& program, const std::filesystem::path& path);

}  // namespace codegraph
