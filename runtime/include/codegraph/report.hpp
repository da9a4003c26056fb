#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

namespace codegraph {

/// What was found, where it ran, and what held it back. It describes the last call, or a plain call
/// if there has been none.
struct Report {
  std::string backend;
  std::size_t kernels = 0;         ///< Distinct ones.
  std::size_t launches = 0;        ///< In a call.
  std::size_t threads = 0;         ///< In the widest launch.
  std::size_t source_bytes = 0;    ///< Of generated code.
  std::size_t table_bytes = 0;     ///< Of indices and constants.
  std::size_t host_instances = 0;  ///< Those that failed a guard, and ran the body on the host.

  std::string device;          ///< The processor, or the compiler, behind the back end.
  std::size_t operations = 0;  ///< In the trace.
  bool from_cache = false;     ///< Whether the kernels were found already compiled.

  std::vector<std::string> launch_summaries;
  std::vector<double> launch_seconds;  ///< Empty without `Options::profile`.

  /// Every fallback, and its reason.
  std::vector<std::string> notes;
};

/// Prints a report for people to read. The text may change.
std::ostream& operator<<(std::ostream& stream, const Report& report);

}  // namespace codegraph
