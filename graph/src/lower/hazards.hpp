#pragma once

#include <codegraph/ir/program_data.hpp>

#include "lower/shape.hpp"

namespace codegraph::detail {

/// Marks the arguments that cannot be updated in place: those with an element that one thread
/// writes and another reads, or that a thread reads after writing it.
class HazardFinder {
 public:
  HazardFinder(const GraphData& graph, ProgramData& program);

  void add(const Group& group, const Listing& listing);

 private:
  /// A load or a store of an inout argument.
  struct Touch {
    BufferId buffer;
    std::uint32_t column;
    bool writes;
  };

  std::vector<Touch> touches_of(const Listing& listing) const;

  ProgramData& program_;
  std::uint32_t next_thread_ = 0;

  /// For each element of each inout argument: the one thread that has read it, or a mark.
  std::vector<LargeArray<std::uint32_t>> states_;
};

}  // namespace codegraph::detail
