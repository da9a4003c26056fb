// From a program to source text. Nothing here touches a device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <codegraph/ir/program_data.hpp>
#include <codegraph/math_mode.hpp>
#include <codegraph/tiles.hpp>

namespace codegraph::detail {

enum class Language : std::uint8_t { cpp, cuda, opencl };

/// What the code may assume of the machine.
struct Target {
  Language language = Language::cpp;

  /// Whether the code is for someone else's build, whose flags and machine may be any.
  bool is_standalone = false;

  // Of a CPU:
  bool openmp = false;
  int vector_bytes = 16;
  int cache_bytes = 512 * 1024;  ///< That a core has to itself.
  int memory_streams = 1;        ///< How many places in memory a core reads fastest at once.
  std::set<std::string, std::less<>> vector_math;  ///< The symbols that its libmvec has.

  // Of a GPU:
  int shared_bytes = 32 * 1024;  ///< For one block.
  int largest_block = 256;
  int multiprocessors = 32;

  /// The operations to unroll a tile's loop into. PoCL takes a minute over what suits a GPU.
  int most_unrolled = 4096;

  /// Whether a barrier may be in a branch that a whole block takes. OpenCL allows that, but PoCL 3
  /// compiles it wrongly.
  bool has_barriers_in_branches = true;
};

/// A GPU that CUDA drives.
Target cuda_target(int multiprocessors);

/// A device that OpenCL drives, from what its driver says of it.
Target opencl_target(bool is_gpu, std::uint64_t local_bytes, std::uint64_t largest_block,
                     std::uint64_t compute_units);

/// The name in libmvec of a function on vectors of this size.
std::string vector_math_symbol(Op op, Type type, int vector_bytes);

/// So many instances are parallelism enough, and so many bytes are more than a CPU's caches hold.
inline constexpr std::size_t large_batch = 64;
inline constexpr std::size_t cached_bytes = std::size_t{64} << 20U;

/// Waking a CPU's worker takes a few microseconds, so each should have several times that to do.
inline constexpr double cost_per_worker = 100'000;

/// One that is awake already is worth its while in a stage that has half as much for it.
inline constexpr double usual_grain = cost_per_worker / 2;

/// The grain at which so many workers all share a call's heaviest stage.
inline double grain_for(double heaviest_cost, int workers) {
  return std::clamp(0.999 * heaviest_cost / workers, 1e-3, usual_grain);
}

/// Fewer launches than this are as quick one by one as recorded. More take CUDA too long to learn.
inline constexpr std::size_t fewest_to_record = 3;
inline constexpr std::size_t most_to_record = 50'000;

/// The lengths of code past which a compiler takes too long.
inline constexpr std::size_t most_cpu_statements = 30'000;
inline constexpr std::size_t most_gpu_statements = 8'000;

/// The bytes that a GPU's thread moves at once, and that an aligned array starts on.
inline constexpr std::size_t array_alignment = 16;

inline bool is_aligned(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % array_alignment == 0;
}

/// What the code may assume of the calls.
struct CallShape {
  /// Whether there may be more than one instance.
  bool batched = false;

  /// Whether there are so many that an instance is better not cut into stages.
  bool is_large_batch = false;

  /// Whether the arguments start on 16 bytes, and so do the planes of a planar one.
  bool aligned = true;

  /// Whether the arguments are too large for a CPU's caches.
  bool exceeds_cache = false;

  /// Whether to leave out the instances that are marked in `failures` beforehand.
  bool resumes = false;

  /// Whether an open program may be given sizes whose indices need 64 bits.
  bool is_wide = false;

  /// Bit `i` is set if buffer `i` has element 0 of every instance, then element 1, and so on.
  std::uint64_t planar = 0;

  bool is_planar(BufferId buffer) const {
    return index_of(buffer) < 64 && (planar >> index_of(buffer) & 1U) != 0;
  }

  friend bool operator==(const CallShape&, const CallShape&) = default;
};

struct Settings {
  Math math = Math::exact;
  bool packs_inputs = false;  ///< See `pack_inputs`.
  Tiles tiles;

  // Of a GPU, or 0 to choose. See `LaunchOptions`.
  int block = 0;
  int grid = 0;

  friend bool operator==(const Settings&, const Settings&) = default;
};

/// Throws `Error` unless each number is 0 or within reason.
void check(const Tiles& tiles);

/// One kernel's share of a launch.
struct LaunchPart {
  Amount threads = 1;           ///< Of one instance, in the widest turn or in all bands.
  std::optional<Access> width;  ///< Where a table has each turn's threads, if they differ.
  double cost = 0;              ///< Of one thread.
  int team = 1;                 ///< The GPU threads among which each of the program's is divided.

  /// A GPU block runs `tile` of an instance's `units`, which are its threads or tiles of them.
  Amount units = 1;
  int tile = 1;
};

/// How to run one stage.
///
/// On a GPU its parameters are `buffers` (a scalar by value); the count of instances as an int64;
/// an open program's sizes; if it has turns, the turn as an int32 and then `turn_values`; and
/// `failures` if it is guarded.
///
/// `failures` has a uint32 that is no longer 0 once any guard has failed, then one for each
/// instance that becomes 1 more than the site of a guard that it failed. The caller zeroes them. On
/// a GPU the first also counts the failures, until there are over `most_listed_failures`; and that
/// many triples follow the rest, each of which is the low and the high word of an instance, and a
/// site. Last come the two words of an address, or of null, at which CUDA stores a 1 if any guard
/// fails.
struct Launch {
  std::string name;
  std::vector<BufferId> buffers;
  bool guarded = false;
  bool per_instance = true;
  bool has_turns = false;

  /// Whether CUDA may start it before the launch before has ended, since it waits for that itself.
  bool starts_early = false;

  /// Entries of tables that depend on the turn alone. The caller looks them up, so that no thread
  /// need wait for one before it can ask for its data.
  std::vector<Access> turn_values;

  int block = 1;                  ///< The GPU threads in a block.
  int most_blocks = 0;            ///< Unless it is 0, so many take all the blocks in turn.
  std::vector<LaunchPart> parts;  ///< Each has the blocks after those of the one before.
  std::size_t scratch_bytes = 0;  ///< That each of a CPU's workers needs. A multiple of 64.
  std::string summary;

  std::size_t heaviest_part() const;

  /// In its widest turn.
  std::int64_t total_threads(std::size_t count) const;
  double total_cost(std::size_t count) const;

  /// Workers that are awake already are worth their while in a stage of half the cost.
  double weight() const { return has_turns ? 2 : 1; }
};

/// With these at hand, a few failures are found without a copy of every instance's mark.
inline constexpr std::uint32_t most_listed_failures = 16'384;

/// What runs all the steps of a CPU module. `buffers` has all of the program's. `workers` is the
/// most OpenMP threads worth having at work, and `scratch` has the module's `scratch_bytes` for
/// each, on 64 bytes. If there are several and `threads` is more, the team has so many, and the
/// others only keep pace. A stage has a worker for each `grain` of its cost, and unless `chunk` is
/// 0 they take so many of its threads at a time. Unless it is null, `after_stage(context)` is
/// called on the caller's thread as each stage ends.
using CpuEntry = void (*)(void* const* buffers, const std::int64_t* sizes, std::int64_t count,
                          std::uint32_t* failures, int workers, int threads, double grain,
                          std::int64_t chunk, void* scratch, void (*after_stage)(void*),
                          void* context);

inline constexpr const char* cpu_entry_name = "run_kernels";

/// Source text that needs nothing of codegraph, and how to run it.
struct Module {
  std::string source;
  IdVector<BufferId, Buffer> buffers;  ///< Of size 0 if no launch uses it, unless an argument's.
  IdVector<StageId, Launch> launches;
  Steps steps;
  bool guarded = false;
  Amount instances;  ///< See `ProgramData::instances`.
  std::size_t scratch_bytes = 0;
  bool allows_vectoriser = false;  ///< That of a CPU's compiler, which could change some results.

  /// If it was made from an open program: the sizes to run it at, and the bytes of each on a GPU.
  std::vector<std::int64_t> sizes;
  std::size_t size_bytes = 0;

  /// The formulas that its source works out in 32 bits, and how large each may be. An index is a
  /// sum of a few.
  static constexpr std::int64_t most_narrow = 1 << 28;
  std::vector<Amount> narrow_amounts;

  /// Whether those are safe at some sizes. If not, the sizes need `CallShape::is_wide`.
  bool serves(std::span<const std::int64_t> values) const;

  /// Of one that was made from an open program: the same source, ready to run at some sizes.
  Module at(std::span<const std::int64_t> values) const;

  /// The entry that one of a launch's `turn_values`, or a part's width, has in some turn.
  Bits entry_in_turn(const Access& access, std::int64_t turn) const;

  /// How many `failures` has a mark for, in a call of `count`.
  std::size_t count_marks(std::size_t count) const {
    return instances == 0 ? count : static_cast<std::size_t>(instances.fixed());
  }

  /// That a GPU launches.
  std::int64_t blocks(const Launch& launch, std::size_t count, std::int64_t turn) const;
};

/// The buffers, launches and steps of a program as it is, with no source.
Module describe(const ProgramData& program);

/// The same input always gives the same bytes.
Module generate(const ProgramData& program, const Target& target, const Settings& settings,
                const CallShape& shape);

}  // namespace codegraph::detail
