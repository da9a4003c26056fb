#include "lower/hazards.hpp"

namespace codegraph::detail {
namespace {

constexpr std::uint32_t untouched = ~0U;
constexpr std::uint32_t read_by_several = untouched - 1;
constexpr std::uint32_t written = untouched - 2;

}  // namespace

HazardFinder::HazardFinder(const GraphData& graph, ProgramData& program) : program_(program) {
  for (std::size_t at = 0; at < graph.arguments.size(); ++at) {
    const bool is_inout = graph.arguments[at].role == Role::inout;
    states_.emplace_back(is_inout ? graph.outputs[at].size() : 0, untouched);
  }
}

std::vector<HazardFinder::Touch> HazardFinder::touches_of(const Listing& listing) const {
  const auto is_inout = [&](BufferId buffer) {
    return index_of(buffer) < states_.size() && !states_[index_of(buffer)].empty();
  };
  std::vector<Touch> touches;
  for (std::uint32_t item = 0; item < listing.size(); ++item) {
    for (std::uint32_t position = 0; position < 3; ++position) {
      const Operand operand = listing.operand({item, position});
      if (!operand.is_element() || !is_inout(operand.buffer())) continue;
      const bool writes = listing.items[item].is_store && position == 1;
      touches.push_back({operand.buffer(), listing.column({item, position}), writes});
    }
  }
  return touches;
}

void HazardFinder::add(const Group& group, const Listing& listing) {
  const std::vector<Touch> touches = touches_of(listing);
  for (std::size_t row = 0; row < group.threads; ++row) {
    const std::uint32_t thread = next_thread_++;
    for (const Touch& touch : touches) {
      std::uint32_t& state = states_[index_of(touch.buffer)][group.slot(row, touch.column)];
      const bool is_own = state == untouched || state == thread;
      if (touch.writes ? !is_own : state == written) {
        program_.buffers[touch.buffer].read_after_write = true;
      }
      if (touch.writes) {
        state = written;
      } else {
        state = is_own ? thread : read_by_several;
      }
    }
  }
}

}  // namespace codegraph::detail
