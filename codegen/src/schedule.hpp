// How a kernel's threads meet memory, decided from its accesses alone.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "context.hpp"

namespace codegraph::detail {

/// One of a kernel's counters, or else the batch.
struct Axis {
  std::optional<CounterId> counter;
  Amount extent;  ///< 0 for the batch.

  std::string name() const { return counter ? Context::counter(*counter) : "instance"; }

  /// An expression that may be any operand.
  std::string extent_text() const;
};

/// How far an access moves from one lane to the next, apart from what a table adds.
struct Stride {
  Amount elements;
  bool times_count = false;

  bool is(std::int64_t distance) const { return elements == distance && !times_count; }
  std::string text() const;
};

/// Elements that lie together for one thread, and straight after those of the lane before. A
/// vector's or a block's chunks are therefore one span, which can move in wide pieces.
struct Chunk {
  Access first;
  std::int64_t length;
  bool is_written;  ///< If so, all of it is.
  Type type;
};

/// Where an access falls in a chunk.
struct ChunkPlace {
  std::size_t chunk;
  Index element;
};

struct Schedule {
  /// Outermost first. Neighbouring lanes are neighbours along the last.
  std::vector<Axis> axes;

  std::vector<Chunk> chunks;
  std::unordered_map<const Access*, ChunkPlace> places;

  /// The values that are vectors, with a lane for each thread. None are on a GPU.
  IdVector<ValueId, bool> varying;

  /// Whether neighbouring lanes are different instances.
  bool is_by_instance() const { return !axes.empty() && !axes.back().counter; }

  const ChunkPlace* place_of(const Access& access) const {
    const auto found = places.find(&access);
    return found == places.end() ? nullptr : &found->second;
  }
};

/// Which chunks are worth moving whole.
struct ChunkLimits {
  std::int64_t shortest = 2;
  std::int64_t longest = 0;
  std::int64_t total_bytes = 0;  ///< For one thread.
  std::int64_t padding = 0;      ///< The elements that each chunk may take beyond its own.
  bool writes = true;

  /// Whether the lanes that run together never span two rows, so that there may be outer axes.
  bool stays_in_rows = false;
};

/// Puts last the axis along which accesses are cheapest, allowing for one too short to fill
/// `lanes` lanes.
Schedule order_axes(const Context& context, const Kernel& kernel, int lanes);

void find_chunks(const Context& context, const Kernel& kernel, const ChunkLimits& limits,
                 Schedule& schedule);

void find_varying(const Context& context, const Kernel& kernel, Schedule& schedule);

/// The comparisons that only choose between numbers, or are guarded. In vectors, they can stay as
/// wide as their operands.
IdVector<ValueId, bool> find_lone_comparisons(const Kernel& kernel);

Stride stride_along(const Context& context, const Access& access, const Axis& axis);

/// The values that differ between neighbours along an axis or a loop's counter.
IdVector<ValueId, bool> varying_along(const Context& context, const Kernel& kernel,
                                      const Axis& axis);

/// Whether a kernel is so small a part of its stage, as the edges of a large grid are, that making
/// it fast would not repay the time to compile it.
bool is_slight(const Context& context, const Kernel& kernel, const Stage& stage);

/// Whether some loop is of another length at every point of an axis.
bool has_trips_along(const Context& context, const Kernel& kernel, const Axis& axis);

/// Whether an access jumps about along an axis, by a table.
inline bool is_gather(const Access& access, const IdVector<ValueId, bool>& varying) {
  return access.index.indirect && varying[*access.index.indirect];
}

/// Whether neighbours along an axis touch neither one element nor adjacent ones.
bool jumps(const Context& context, const Access& access, const Axis& axis,
           const IdVector<ValueId, bool>& varying);

}  // namespace codegraph::detail
