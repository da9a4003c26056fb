#pragma once

#include <codegraph/ir/kernel_builder.hpp>

#include "lower/reroll.hpp"
#include "lower/tables.hpp"

namespace codegraph::detail {

/// Turns a group's slots into constants and indices. What varies with the thread or the trip is
/// affine in the counters along which it can be, and comes from a table along the others.
class SlotReader {
 public:
  /// Gives the kernel its axes.
  SlotReader(const GraphData& graph, const Group& group, const Rolled& rolled, Tables& tables,
             KernelBuilder& builder);

  /// The extents of the nest that a loop is best written as. One that runs over the rows of a
  /// matrix without a break, say, is affine only as two.
  std::vector<std::int64_t> split(const RolledLoop& loop) const;

  /// Until `leave`, slots are read inside this loop, whose counters have the extents of `split`.
  void enter(const RolledLoop& loop, std::span<const CounterId> counters,
             std::span<const std::int64_t> extents);
  void leave(std::size_t counters);

  ValueId constant(Use slot, Type type);
  Access element(Use slot);

 private:
  using Strides = std::vector<std::optional<std::int64_t>>;

  void find_axes(const std::vector<RolledLoop>& loops);
  Strides fit(Use slot);
  ValueId load_from_table(Type type, const Strides& strides, std::span<const Bits> entries);

  const GraphData& graph_;
  const Group& group_;
  const Listing& listing_;
  Tables& tables_;
  KernelBuilder& builder_;

  LoopNest nest_;
  std::size_t axes_ = 0;
  std::vector<CounterId> counters_;  ///< The axes, then the loops'.
  std::vector<std::int64_t> extents_;
  LargeArray<std::uint32_t> values_;  ///< After `fit`, what no stride explains.
};

}  // namespace codegraph::detail
