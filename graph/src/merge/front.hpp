// Merging moves a front down the tree of paths, and writes code for what it passes.
#pragma once

#include <functional>

#include "merge/decisions.hpp"
#include "merge/outline.hpp"

namespace codegraph::detail {

/// A loop keeps a value for so many trips after the one that made it.
inline constexpr std::uint32_t longest_delay = 3;

/// A segment that some instances have come to.
struct Arrival {
  SegmentId segment;
  CaseId where;
  std::uint32_t step = 0;  ///< How many had been written.
};

/// Where instances may be after the code written so far, and what has become of the tree's nodes.
class Front {
 public:
  Front(const PathTree& of_tree, Outline& with_outline, std::size_t most_operations);

  const PathTree& tree;
  Outline& outline;
  Draft draft;
  Decisions decisions;

  std::vector<Arrival> waiting;
  std::vector<Arrival> finished;  ///< At the end of the body.

  /// Set if a value is needed too long after its trip. The draft is then wrong, but the outline has
  /// been put right for another try.
  bool is_spoiled = false;

  const Segment& segment(SegmentId id) const { return tree.segments()[id]; }

  /// Begins a step: removes from `waiting`, and returns, those that `is_wanted`.
  std::vector<Arrival> take(const std::function<bool(const Arrival&)>& is_wanted);

  /// Whether an instance is at one of `these`, and not at one of `others`, nor waiting or finished.
  Ref is_at(std::span<const Arrival> these, std::span<const Arrival> others = {});

  /// Fails the instances that go where no path has. An instance in none of these cases passes.
  void guard(std::vector<Decisions::Entry> is_seen, std::span<const Decisions::Entry> sites);

  /// The value in the draft of what a segment refers to.
  Ref value_of(Ref ref, SegmentId reader);

  /// Writes the nodes `begin` to `end` of the tree, which has no region open at either. It asks for
  /// `operand(node, position)`, and tells `define(node, value)`. A loop among them is entered only
  /// if `is_reached()`, since on another path's values it might never end. A request is made
  /// only then too.
  void copy(std::uint32_t begin, std::uint32_t end,
            const std::function<Ref(std::uint32_t, int)>& operand,
            const std::function<void(std::uint32_t, Ref)>& define,
            const std::function<Ref()>& is_reached);

  void set_value(std::uint32_t node, Ref value) { values_[node] = value; }

  /// Where a segment is in a loop that has been written.
  struct Trip {
    RegionId loop;
    std::uint32_t number;
  };

  /// `first` is where the segment's path came into the loop.
  void set_trip(SegmentId id, Trip trip, SegmentId first) {
    trips_[id] = trip;
    last_exit_[id] = last_exit_[first];
  }

  /// Has a segment wait. If `parent` was in a loop, that ended in the parent's trip.
  void arrive(Arrival arrival, SegmentId parent);

 private:
  /// The end of a loop on the way to some segment, and the one before it.
  struct Exit {
    Trip last;
    std::size_t earlier;
  };

  LargeArray<Ref> values_;
  IdVector<SegmentId, std::optional<Trip>> trips_;
  IdVector<SegmentId, std::size_t> last_exit_;
  std::vector<Exit> exits_;
  std::uint32_t steps_ = 0;
  Ref passed_;  ///< Whether every guard so far has held.
};

/// Writes the segments that are waiting with the same form as `leader`, or with the same end.
void write_block(Front& front, Arrival leader);

/// Writes one loop for all the segments that are waiting at the start of a cycle.
void write_loop(Front& front, const Cycle& cycle);

}  // namespace codegraph::detail
