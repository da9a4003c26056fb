#pragma once

#include <algorithm>

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// How much one instance of a program does, and how much of that must wait its turn.
struct Parallelism {
  std::size_t stages = 0;  ///< That run one after another.
  double work = 0;         ///< Operations, in all threads.

  /// The operations of each stage's longest thread, summed.
  double critical_path = 0;

  /// How many operations can run at a time, on average.
  double ratio() const { return std::max(work / std::max(critical_path, 1.0), 1.0); }
};

/// With `reassociates`, an accumulation counts as one trip and then a tree.
Parallelism measure_parallelism(const ProgramData& program, bool reassociates);

}  // namespace codegraph::detail
