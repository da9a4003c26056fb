#include "lower/hazards.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

// An element's state is 0, `written`, or the number of the last thread to read it, from 1. That has
// `and_others` set if an earlier thread of the same stage read it too.
constexpr std::uint32_t written = ~0U;
constexpr std::uint32_t and_others = 1U << 31U;

class HazardFinder {
 public:
  HazardFinder(const GraphData& graph, ProgramData& program) : program_(program) {
    for (std::size_t at = 0; at < graph.arguments.size(); ++at) {
      const bool is_inout = graph.arguments[at].role == Role::inout;
      states_.emplace_back(is_inout ? graph.outputs[at].size() : 0, 0);
    }
  }

  void add_stage(const std::vector<Part>& parts) {
    first_of_stage_ = thread_ + 1;
    for (const Part& part : parts) {
      const Member* member = nullptr;
      std::span<const Touch> touches;
      for (const Row& row : part.rows) {
        if (row.member != member) touches = touches_of(*(member = row.member));
        ++thread_;
        for (const Touch& touch : touches) add(touch, row.slots[touch.column]);
      }
    }
  }

 private:
  /// A load or a store of an inout argument.
  struct Touch {
    BufferId buffer;
    std::uint32_t column;
    bool writes;
  };

  const std::vector<Touch>& touches_of(const Member& member) {
    const auto [known, is_new] = touches_.try_emplace(&member);
    const Listing& listing = member.listing();
    for (std::uint32_t item = 0; is_new && item < listing.size(); ++item) {
      for (std::uint32_t position = 0; position < 3; ++position) {
        const Operand operand = listing.operand({item, position});
        if (!operand.is_element() || index_of(operand.buffer()) >= states_.size()) continue;
        if (states_[index_of(operand.buffer())].empty()) continue;
        // A gather may read any element.
        if (listing.items[item].operation.is_fixed(static_cast<int>(position))) {
          program_.buffers[operand.buffer()].read_after_write = true;
        }
        const bool writes = listing.items[item].is_store && position == 1;
        known->second.push_back({operand.buffer(), listing.column({item, position}), writes});
      }
    }
    return known->second;
  }

  void add(const Touch& touch, std::uint32_t element) {
    std::uint32_t& state = states_[index_of(touch.buffer)][element];
    const bool is_read_by_others = (state & ~and_others) >= first_of_stage_ && state != thread_;
    if (state == written || (touch.writes && is_read_by_others)) {
      program_.buffers[touch.buffer].read_after_write = true;
    }
    state = touch.writes ? written : thread_ | (is_read_by_others ? and_others : 0);
  }

  ProgramData& program_;
  std::vector<LargeArray<std::uint32_t>> states_;
  std::unordered_map<const Member*, std::vector<Touch>> touches_;
  std::uint32_t thread_ = 0;
  std::uint32_t first_of_stage_ = 0;
};

}  // namespace

void mark_hazards(const GraphData& graph, const StagedParts& stages, ProgramData& program) {
  if (std::ranges::find(graph.arguments, Role::inout, &Argument::role) == graph.arguments.end())
    return;
  HazardFinder finder(graph, program);
  for (const std::vector<Part>& parts : stages) finder.add_stage(parts);
}

}  // namespace codegraph::detail
