// From a program to source text. Nothing here touches a device.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <codegraph/ir/program_data.hpp>
#include <codegraph/math_mode.hpp>

namespace codegraph::detail {

enum class Language : std::uint8_t { cpp, cuda, opencl };

/// What the code may assume of the machine.
struct Target {
  Language language = Language::cpp;

  // Of a CPU:
  bool openmp = false;
  int vector_bytes = 16;
  std::set<std::string, std::less<>> vector_math;  ///< The symbols that its libmvec has.

  // Of a GPU:
  int shared_bytes = 32 * 1024;  ///< For one block.
  int largest_block = 256;
};

/// The name in libmvec of a function on vectors of this size.
std::string vector_math_symbol(Op op, Type type, int vector_bytes);

/// What the code may assume of the calls.
struct CallShape {
  /// Whether there may be more than one instance.
  bool batched = false;

  /// Whether the arguments start on 16 bytes, and so do the planes of a planar one.
  bool aligned = true;

  /// Whether the arguments are too large for a CPU's caches.
  bool exceeds_cache = false;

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
};

/// How to call one kernel.
///
/// On a GPU its parameters are `buffers` (a scalar by value), the count of instances as an int64,
/// and `failures` if it is guarded. On a CPU it is a `CpuEntry`.
///
/// `failures` has a uint32 that becomes 1 if any guard fails, then one for each instance that
/// becomes 1 more than the site of a guard that it failed. The caller zeroes them.
struct Launch {
  std::string name;
  std::vector<BufferId> buffers;
  bool guarded = false;
  bool per_instance = true;
  std::int64_t threads = 1;  ///< Of one instance.
  double cost = 0;           ///< Of one thread.
  int block = 1;             ///< The GPU threads in a block.
  int tile = 1;              ///< The program's threads that a block runs.
  std::string summary;

  std::int64_t total_threads(std::size_t count) const {
    return per_instance ? threads * static_cast<std::int64_t>(count) : threads;
  }
};

/// `buffers` has all of the program's. `workers` is the most OpenMP threads worth starting.
using CpuEntry = void (*)(void* const* buffers, std::int64_t count, std::uint32_t* failures,
                          int workers);

/// Source text that needs nothing of codegraph, and how to run it.
struct Module {
  std::string source;
  IdVector<BufferId, Buffer> buffers;  ///< Of size 0 if no launch uses it, unless an argument's.
  std::vector<Launch> launches;        ///< In order.
  bool guarded = false;
};

/// The same input always gives the same bytes.
Module generate(const ProgramData& program, const Target& target, const Settings& settings,
                const CallShape& shape);

}  // namespace codegraph::detail
