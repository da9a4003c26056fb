#pragma once

#include <filesystem>
#include <string>

#include "results.hpp"

namespace bench {

/// From a trace to its first result, and the cost of a call. Must come first, while all is cold.
void measure_latency(Results& results);

/// Recording and lowering, beside a bare tape.
void measure_tracing(Results& results);

/// Long traces: the time to a first result, and the memory that it takes.
void measure_scale(Results& results);

/// How time and memory grow with each thing that a user may have much of.
void measure_growth(Results& results);

/// Every workload beside its rivals, or those with `only` in their titles. Unless it is empty,
/// `directory` gets what frameworks/compare.py needs.
void measure_contests(Results& results, bool on_gpu, const std::filesystem::path& directory,
                      const std::string& only);

void measure_learning(Results& results, const std::string& backend);
void measure_libraries(Results& results, const std::string& backend);

/// Skeletons on containers, beside libraries and hand-written loops.
void measure_skeleton_cpu(Results& results);
void measure_skeleton_gpu(Results& results);

/// The cost of a call on a GPU.
void measure_launches(Results& results);

/// Calibration, the cost model and `auto` beside every fixed choice; and with `tunes`, tuned plans
/// too. Unless the path is empty, the profile is saved there.
void measure_plans(Results& results, bool tunes, const std::filesystem::path& profile_path);

/// Part of that: look-ups, and calls that take turns with different threads.
void measure_plan_overheads(Results& results);

/// Batches in the host's ordinary memory, on a GPU.
void measure_streams(Results& results);

/// Kernels that call the host.
void measure_host_calls(Results& results, const std::string& backend);

/// Batches that two back ends share.
void measure_splits(Results& results, bool has_cuda);

/// Saving and loading graphs and data.
void measure_files(Results& results);

/// Emitted sources, built with their headings' flags, beside the JIT compiler's kernels.
void measure_emitted(Results& results, const std::string& target);

/// The experiment of the Codegraph paper.
void measure_paper(Results& results);

}  // namespace bench
