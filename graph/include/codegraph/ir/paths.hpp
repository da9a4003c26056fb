// Traces of one body on different inputs, and the one graph that does what each of them does.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

enum class SegmentId : std::uint32_t {};

/// The operations from one guard to the next, or to the end of the body.
struct Segment {
  std::optional<SegmentId> parent;
  std::uint32_t begin = 0;  ///< Among the tree's nodes.
  std::uint32_t end = 0;

  // Of the guard that ends it:
  Ref decider;  ///< None at the end of the body.
  Type type = Type::boolean;
  std::uint32_t site = 0;
  std::map<Bits, SegmentId> children;  ///< For each value that has been seen.

  /// At the end of the body: every element of every argument that is written.
  std::vector<Ref> outputs;

  bool is_last() const { return decider.is_none(); }
};

/// Paths, with what they have in common stored once. A body does the same until a guard comes out
/// differently, so they form a tree.
class PathTree {
 public:
  explicit PathTree(std::span<const Argument> arguments);

  /// Returns the path's last segment, which names it; or none, if it parts from another path
  /// somewhere other than at a guard, as that of an impure body may.
  std::optional<SegmentId> add(const GraphData& trace);

  /// The nodes of all segments, which have no guards among them, and all that they refer to.
  const GraphData& nodes() const { return nodes_; }

  /// The first is the root, and each comes after its parent.
  const IdVector<SegmentId, Segment>& segments() const { return segments_; }

  /// Its operations, segments and outputs: a measure of its memory.
  std::size_t size() const { return nodes_.size() + 8 * segments_.size() + outputs_; }

 private:
  class Insertion;

  GraphData nodes_;
  IdVector<SegmentId, Segment> segments_;
  std::unordered_map<Bits, Ref> constants_;
  std::size_t outputs_ = 0;
};

/// A graph that is right for every input that takes one of these paths, and fails a guard for any
/// other. Code that paths have in common is there once, and trips that differ only in number are a
/// loop; but a path that was not seen is never inferred from those that were. An `out` argument
/// that only some paths write becomes `inout`. There is none if it would have over
/// `most_operations`.
std::optional<GraphData> merge_paths(const PathTree& tree, std::span<const SegmentId> paths,
                                     std::size_t most_operations);

}  // namespace codegraph::detail
