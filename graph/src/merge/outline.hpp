#pragma once

#include <optional>
#include <span>
#include <vector>

#include <codegraph/ir/paths.hpp>

namespace codegraph::detail {

/// Segments with the same operations, whatever their operands, and the same kind of ending.
enum class FormId : std::uint32_t {};

/// One trip of a loop: segments' forms, and how the guard after each comes out if the loop goes on.
using Cycle = std::vector<std::pair<FormId, Bits>>;

/// What can be told of some of a tree's paths before any code is written for them.
class Outline {
 public:
  Outline(const PathTree& tree, std::span<const SegmentId> paths);

  /// On those paths.
  const std::vector<std::pair<Bits, SegmentId>>& children(SegmentId id) const {
    return facts_[id].children;
  }
  std::optional<SegmentId> child(SegmentId id, Bits outcome) const;

  FormId form(SegmentId id) const { return facts_[id].form; }
  SegmentId segment_of(Ref node) const { return owners_[node.index()]; }

  /// How much is still to come after a segment. A loop counts once, so that all the ways into one
  /// are written before it is.
  std::pair<std::uint32_t, std::uint32_t> priority(SegmentId id) const {
    return {facts_[id].rank, facts_[id].height};
  }

  /// The loop that begins at a segment, if there is one whose trips have been seen to differ.
  std::optional<Cycle> find_cycle(SegmentId first);

  /// The segments that go round a cycle, from one on.
  std::vector<SegmentId> follow(const Cycle& cycle, SegmentId first) const;

  void keep_out_of_loops(SegmentId id) { facts_[id].may_loop = false; }

  /// Of the last so many operations of a segment.
  int cost(SegmentId id, std::uint32_t operations) const;

  /// How many operations two segments end with alike.
  std::uint32_t common_end(SegmentId a, SegmentId b) const;

 private:
  struct Facts {
    std::vector<std::pair<Bits, SegmentId>> children;  ///< The tallest first.
    FormId form{};
    std::uint32_t height = 0;
    std::uint32_t rank = 0;
    bool may_loop = false;
  };

  void measure(SegmentId id);

  const PathTree& tree_;
  IdVector<SegmentId, Facts> facts_;
  LargeArray<SegmentId> owners_;
};

}  // namespace codegraph::detail
