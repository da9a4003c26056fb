#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include <codegraph/launch_options.hpp>

namespace codegraph {

/// A place where the body needed a traced value, and so has a guard.
struct Branch {
  std::string location;            ///< A file and a line, or else a function.
  std::size_t failures = 0;        ///< The instances that have failed it, in all calls so far.
  std::size_t host_instances = 0;  ///< Those of the last call that ran on the host because of it.
  std::string advice;              ///< What to write there to need no guard.
};

/// What one of several back ends did of a call.
struct Share {
  std::string backend;
  std::size_t instances = 0;  ///< Or a skeleton's points.
};

/// What was found, where it ran, and what held it back. It describes the last call, or a plain call
/// if there has been none.
struct Report {
  std::string backend;
  std::string device;     ///< The processor, or the compiler, behind the back end.
  std::string chosen_by;  ///< For people: what chose the back end.
  LaunchOptions launch;   ///< Those that were set, by a plan or by the cost model.

  // Of one instance, whatever the back end:
  std::size_t operations = 0;     ///< In the trace.
  std::size_t stages = 0;         ///< That run one after another.
  std::size_t work = 0;           ///< Operations, in all threads.
  std::size_t critical_path = 0;  ///< Those of each stage's longest thread.
  double parallelism = 0;         ///< The work over the critical path.

  std::size_t kernels = 0;   ///< Distinct ones.
  std::size_t launches = 0;  ///< In a call.
  std::size_t threads = 0;   ///< In the widest launch.

  /// One of each for every distinct kernel. The times are of all its launches in the last call, and
  /// are there only with `Options::profile`.
  std::vector<std::string> launch_summaries;
  std::vector<double> launch_seconds;

  std::size_t source_bytes = 0;     ///< Of generated code.
  std::size_t table_bytes = 0;      ///< Of indices and constants.
  std::size_t temporary_bytes = 0;  ///< That pass between the stages of one instance.
  bool from_cache = false;          ///< Whether the kernels were found already compiled.

  std::size_t host_instances = 0;  ///< Those that failed a guard, and ran the body on the host.
  std::vector<Branch> branches;    ///< Those that have failed most come first.
  std::size_t paths = 1;           ///< That `jit` has traced and compiled in.
  std::size_t recompilations = 0;  ///< That it has made to learn them.

  std::size_t pieces = 0;     ///< If the call ran in pieces, or in tiles.
  std::vector<Share> shares;  ///< If it was for several back ends.

  std::size_t host_requests = 0;  ///< That kernels made of host functions.
  std::size_t host_batches = 0;   ///< In which those were served.

  /// Every fallback and its reason, and whatever else holds the function back.
  std::vector<std::string> notes;
};

/// Prints a report for people to read. The text may change.
std::ostream& operator<<(std::ostream& stream, const Report& report);

}  // namespace codegraph
