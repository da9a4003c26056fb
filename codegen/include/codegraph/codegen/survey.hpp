// What a program will ask of a device, once it is scheduled for it. The cost model prices this.
#pragma once

#include <codegraph/codegen/generate.hpp>
#include <codegraph/ir/work.hpp>

namespace codegraph::detail {

/// One kernel's share of a launch. A *lane* is a thread of a GPU, or one place in a CPU's vector.
struct PartDemand {
  double lanes = 1;  ///< Of one instance, in an average turn.
  Mix work;          ///< Of one lane.
  Mix chain;         ///< The part of that in which each operation waits for the one before.

  /// The lanes that start together: a GPU's block, or all that a CPU has in flight in vectors.
  double together = 1;

  // Of a CPU:
  double vector = 1;        ///< The lanes in one vector.
  double row = 1;           ///< The lanes that vectors are cut from. 0 if they are instances.
  double pieces = 0;        ///< Unless it is 0, the most cores that can share one instance.
  double single_share = 1;  ///< Of its work, in a lane that waits for no other to leave a loop.

  /// A lane's share of the cache lines that come in runs too short for the processor to foresee.
  double unforeseen_lines = 0;

  /// A lane's loads from places that a table or the data chooses, and the bytes that they are
  /// spread over.
  double gathers = 0;
  double gathered_bytes = 0;
};

/// Of a CPU's caches.
inline constexpr double line_bytes = 64;

struct LaunchDemand {
  double runs = 1;
  bool per_instance = true;
  double cost = 0;      ///< Of one instance, in the units by which a CPU's workers share a stage.
  Footprint footprint;  ///< In whole lines.
  std::vector<PartDemand> parts;

  /// Of its accesses to what an instance writes: the share that a core with a stretch of the
  /// threads would make outside the same stretch of the array.
  double straying = 0;
};

struct Demand {
  std::vector<LaunchDemand> launches;

  /// Of all buffers. `read` has those of an instance.
  Footprint working_set;

  bool is_guarded = false;
  bool is_tiled = false;  ///< Whether `Tiles` could change any of its kernels.
};

/// Takes the decisions that `generate` would, and prints nothing. `sizes` are an open program's.
Demand survey(const ProgramData& program, const Target& target, const Settings& settings,
              const CallShape& shape, std::span<const std::int64_t> sizes = {});

}  // namespace codegraph::detail
