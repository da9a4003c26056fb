#include "lower/match_loops.hpp"

#include <algorithm>

#include "lower/stretch_finder.hpp"

namespace codegraph::detail {
namespace {

class Matcher {
 public:
  Matcher(const Rolled& model, const Listing& listing, std::span<const Group* const> groups)
      : model_(model), original_(model.listing()), listing_(listing), groups_(groups) {}

  std::optional<LoopMatch> run() && {
    if (!match_from(0, 0)) return std::nullopt;
    for (const auto& [initial, column] : initials_) {
      const std::uint32_t first = match_.initial_columns.try_emplace(initial, column).first->second;
      if (first != column && !columns_agree(groups_, {&first, 1}, {&column, 1}))
        return std::nullopt;
    }
    for (const RolledLoop& loop : model_.loops) {
      for (const Carry& carry : loop.carries) {
        const bool is_slot = carry.initial && original_.operand(*carry.initial).is_slot();
        if (is_slot && !match_.initial_columns.contains(*carry.initial)) return std::nullopt;
      }
    }
    return std::move(match_);
  }

 private:
  /// Matches the code before a loop, that loop, and all after it, from the listing's item `at`.
  bool match_from(std::size_t number, std::uint32_t at) {
    const std::vector<RolledLoop>& loops = model_.loops;
    const bool is_end = number == loops.size();
    const Range straight{number == 0 ? 0 : loops[number - 1].end(),
                         is_end ? original_.size() : loops[number].start};
    if (!match_items(straight, at)) return false;
    at += straight.end - straight.begin;
    if (is_end) return at == listing_.size();

    // The trips so far, counting the one being tried, so that it is the last as in the model.
    const RolledLoop& loop = loops[number];
    match_.starts.push_back(at);
    match_.trips.push_back(1);
    std::vector<std::size_t> initials_after{initials_.size()};
    while (match_items({loop.last_trip(), loop.end()},
                       at + (match_.trips[number] - 1) * loop.period)) {
      initials_after.push_back(initials_.size());
      ++match_.trips[number];
    }

    // What follows the loop may begin like a trip or two.
    for (int attempt = 0; attempt < 3 && match_.trips[number] > 0 && retries_-- > 0; ++attempt) {
      const std::uint32_t trips = --match_.trips[number];
      initials_.resize(initials_after[trips]);
      if (match_from(number + 1, at + trips * loop.period)) return true;
    }
    match_.starts.pop_back();
    match_.trips.pop_back();
    return false;
  }

  bool match_items(Range items, std::uint32_t at) {
    if (items.end - items.begin > listing_.size() - at) return false;
    for (std::uint32_t item = items.begin; item < items.end; ++item, ++at) {
      if (!original_.items[item].has_opcode_of(listing_.items[at])) return false;
      for (std::uint32_t position = 0; position < 3; ++position) {
        const Operand expected = original_.operand({item, position});
        const Use use{at, position};
        if (expected.is_value() ? !is_value(expected.item(), use)
                                : listing_.operand(use) != expected)
          return false;
      }
    }
    return true;
  }

  /// Whether an operand is the value that the model's item has, after the trips matched so far.
  bool is_value(std::uint32_t item, Use use) {
    const auto loop = std::ranges::upper_bound(model_.loops, item, {}, &RolledLoop::end);
    if (loop != model_.loops.end() && item >= loop->start) {
      const std::uint32_t trips =
          match_.trips[static_cast<std::size_t>(loop - model_.loops.begin())];
      const std::uint32_t distance = (loop->end() - 1 - item) / loop->period + 1;
      if (distance > trips)
        return is_initial(*loop, (item - loop->start) % loop->period, distance - trips, use);
    }
    return listing_.operand(use) == Operand::value(match_.item_for(model_, item));
  }

  bool is_initial(const RolledLoop& loop, std::uint32_t offset, std::uint32_t distance, Use use) {
    const auto carry = std::ranges::find_if(loop.carries, [&](const Carry& one) {
      return one.offset == offset && one.distance == distance;
    });
    const std::optional<Use> initial = carry == loop.carries.end() ? std::nullopt : carry->initial;
    if (!initial) return false;
    const Operand expected = original_.operand(*initial);
    if (expected.is_value()) return is_value(expected.item(), use);
    if (listing_.operand(use) != expected) return false;
    initials_.emplace_back(*initial, listing_.column(use));
    return true;
  }

  const Rolled& model_;
  const Listing& original_;
  const Listing& listing_;
  std::span<const Group* const> groups_;
  LoopMatch match_;
  std::vector<std::pair<Use, std::uint32_t>> initials_;  ///< Each column seen to hold one.
  int retries_ = 64;
};

}  // namespace

std::uint32_t LoopMatch::item_for(const Rolled& model, std::uint32_t item) const {
  const auto after = std::ranges::upper_bound(model.loops, item, {}, &RolledLoop::start);
  if (after == model.loops.begin()) return item;
  const auto number = static_cast<std::size_t>(after - model.loops.begin()) - 1;
  const RolledLoop& loop = model.loops[number];
  return starts[number] + trips[number] * loop.period + item - loop.end();
}

LoopMatch match_itself(const Rolled& model) {
  LoopMatch match;
  for (const RolledLoop& loop : model.loops) {
    match.starts.push_back(loop.start);
    match.trips.push_back(loop.trips);
    for (const Carry& carry : loop.carries) {
      if (!carry.initial || !model.listing().operand(*carry.initial).is_slot()) continue;
      match.initial_columns.emplace(*carry.initial, model.listing().column(*carry.initial));
    }
  }
  return match;
}

std::optional<LoopMatch> match_loops(const Rolled& model, const Listing& listing,
                                     std::span<const Group* const> groups) {
  return Matcher(model, listing, groups).run();
}

}  // namespace codegraph::detail
