#include "lower/loops.hpp"

#include <algorithm>
#include <map>

namespace codegraph::detail {

std::size_t saved_by(const std::vector<RolledLoop>& loops) {
  std::size_t saved = 0;
  for (const RolledLoop& loop : loops) saved += loop.saved() + saved_by(loop.inner);
  return saved;
}

std::vector<std::uint32_t> columns_of(const Listing& listing, const LoopNest& nest, Use slot) {
  std::vector<std::uint32_t> items{slot.item};
  for (const RolledLoop* loop : nest) {
    std::vector<std::uint32_t> each_trip;
    each_trip.reserve(items.size() * loop->trips);
    for (const std::uint32_t last : items) {
      for (std::uint32_t item = last - loop->saved(); item <= last; item += loop->period) {
        each_trip.push_back(item);
      }
    }
    items = std::move(each_trip);
  }
  for (std::uint32_t& item : items) item = listing.column({item, slot.position});
  return items;
}

class LoopChecker::Carries {
 public:
  /// Carries this, and so every shorter distance too. Returns its initial value.
  std::optional<Use>& need(std::uint32_t offset, std::uint32_t distance) {
    for (std::uint32_t shorter = 1; shorter < distance; ++shorter) initials_[{offset, shorter}];
    return initials_[{offset, distance}];
  }

  std::vector<Carry> list() const {
    std::vector<Carry> all;
    all.reserve(initials_.size());
    for (const auto& [key, initial] : initials_) all.push_back({key.first, key.second, initial});
    return all;
  }

 private:
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::optional<Use>> initials_;
};

std::optional<std::uint32_t> LoopChecker::find_misfit(RolledLoop& loop) const {
  Carries carries;
  for (std::uint32_t trip = 0; trip < loop.trips; ++trip) {
    for (std::uint32_t offset = 0; offset < loop.period; ++offset) {
      const std::uint32_t item = loop.start + trip * loop.period + offset;
      const std::uint32_t model = loop.last_trip() + offset;
      if (!listing_.items[item].has_opcode_of(listing_.items[model])) return trip;
      if (!keeps_regions_whole(item, {item - offset, item - offset + loop.period})) return trip;
      for (std::uint32_t position = 0; position < 3; ++position) {
        if (!fits(loop, trip, {model, position}, carries)) return trip;
      }
      if (last_uses_[item] >= loop.end()) carries.need(offset, loop.trips - trip);
    }
  }
  loop.carries = carries.list();
  return std::nullopt;
}

/// Whether an item, if it is one of a region's marks, has the others in its own trip.
bool LoopChecker::keeps_regions_whole(std::uint32_t item, std::array<std::uint32_t, 2> trip) const {
  const Operation operation = listing_.items[item].operation;
  if (!operation.is_mark()) return true;
  const Op op = operation.op();
  const auto is_in_trip = [&](std::uint32_t position) {
    return listing_.operand({item, position}).item() >= trip[0];
  };
  return (op == Op::result || last_uses_[item] < trip[1]) && (op < Op::next || is_in_trip(0)) &&
         ((op != Op::next && op != Op::result) || is_in_trip(1));
}

/// Whether a trip has the operand that the last trip has at `model`.
bool LoopChecker::fits(RolledLoop& loop, std::uint32_t trip, Use model, Carries& carries) const {
  const std::uint32_t shift = (loop.trips - 1 - trip) * loop.period;
  const Use use{model.item - shift, model.position};
  const Operand expected = listing_.operand(model);
  const Operand actual = listing_.operand(use);
  if (!expected.is_value() || expected.item() < loop.start) return actual == expected;
  if (expected.item() >= loop.start + shift) {
    return actual == Operand::value(expected.item() - shift);
  }

  // This trip reaches back past the first, so it must read a carried variable's initial value.
  if (actual.is_value() && actual.item() >= loop.start) return false;
  const std::uint32_t from_start = expected.item() - loop.start;
  const std::uint32_t distance = loop.trips - 1 - from_start / loop.period;
  std::optional<Use>& initial = carries.need(from_start % loop.period, distance - trip);
  carries.need(from_start % loop.period, distance);
  if (!initial) initial = use;
  loop.relies_on_slots = loop.relies_on_slots || (actual.is_slot() && *initial != use);
  return is_same_value(*initial, use);
}

bool LoopChecker::is_same_value(Use a, Use b) const {
  if (listing_.operand(a) != listing_.operand(b)) return false;
  if (listing_.operand(a).is_value() || a == b) return true;
  return columns_agree(groups_, columns_of(listing_, nest_, a), columns_of(listing_, nest_, b));
}

}  // namespace codegraph::detail
