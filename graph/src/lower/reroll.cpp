#include "lower/reroll.hpp"

#include <algorithm>

#include "lower/stretch_finder.hpp"

namespace codegraph::detail {
namespace {

constexpr std::uint32_t fewest_trips = 3;

/// A value may be used this many trips after the one that made it.
constexpr std::uint32_t furthest_carry = 2;

class Roller {
 public:
  Roller(std::span<const Group* const> groups, const Listing& listing, Loops wanted)
      : groups_(groups),
        wanted_(wanted),
        listing_(listing),
        last_uses_(listing.size(), 0),
        stretches_(listing),
        budget_(std::int64_t{64} * listing.size() + 100'000) {
    for (std::uint32_t at = 0; at < listing.size(); ++at) {
      for (const Operand operand : listing.items[at].operands) {
        if (operand.is_value()) last_uses_[operand.item()] = at;
      }
    }
  }

  void search(Range range, std::vector<RolledLoop>& loops) {
    if (range.size() < fewest_trips || budget_ < 0) return;
    const std::uint32_t middle = range.begin + range.size() / 2;
    std::optional<RolledLoop> loop = best_through(middle, range);
    search({range.begin, loop ? loop->start : middle}, loops);
    const std::uint32_t rest = loop ? loop->end() : middle;
    if (loop) {
      search_inside(*loop);
      loops.push_back(std::move(*loop));
    }
    search({rest, range.end}, loops);
  }

 private:
  void search_inside(RolledLoop& loop) {
    for (const Carry& carry : loop.carries) last_uses_[loop.last_trip() + carry.offset] = ~0U;
    nest_.push_back(&loop);
    search({loop.last_trip(), loop.end()}, loop.inner);
    nest_.pop_back();
  }

  std::optional<RolledLoop> best_through(std::uint32_t middle, Range range) {
    std::optional<RolledLoop> best;
    for (std::uint32_t period = 1; period <= range.size() / fewest_trips && budget_-- > 0;
         ++period) {
      if (best && best->saved() + period >= range.size()) break;
      const std::optional<std::uint32_t> anchor = find_anchor(middle, period, range, best);
      if (!anchor) continue;
      for (RolledLoop& loop : loops_at(*anchor, period, range)) {
        const bool is_better = !best || merit(loop) > merit(*best);
        if (is_better && loop.start <= middle && middle < loop.end()) best = std::move(loop);
      }
    }
    return best;
  }

  /// The earlier of two items a period apart, one of them the middle, that may be in a new loop.
  std::optional<std::uint32_t> find_anchor(std::uint32_t middle, std::uint32_t period, Range range,
                                           const std::optional<RolledLoop>& best) const {
    for (const std::uint32_t anchor : {middle, middle - period}) {
      const bool only_unrolls_best = best && period % best->period == 0 && anchor >= best->start &&
                                     anchor + period < best->end();
      if (only_unrolls_best) break;
      if (anchor + period < range.end && is_steady(anchor, period) &&
          stretches_.repeats_for_a_period(anchor, period, range)) {
        return anchor;
      }
    }
    return std::nullopt;
  }

  static std::pair<std::uint32_t, std::ptrdiff_t> merit(const RolledLoop& loop) {
    return {loop.saved(), -std::ssize(loop.carries)};
  }

  /// Whether an item could be in a loop with the one a period later, as far as opcodes and its own
  /// uses tell. A loop ends with the first trip whose value is needed long after.
  bool recurs(std::uint32_t at, std::uint32_t period) const {
    return listing_.items[at].has_opcode_of(listing_.items[at + period]) &&
           last_uses_[at] < at + std::uint64_t{furthest_carry + 1} * period;
  }

  /// Whether their operands agree too, as they do from the second trip of a loop on.
  bool is_steady(std::uint32_t at, std::uint32_t period) const {
    if (!recurs(at, period)) return false;
    for (std::uint32_t position = 0; position < 3; ++position) {
      const Operand first = listing_.operand({at, position});
      const Operand second = listing_.operand({at + period, position});
      if (first == second) continue;
      if (!first.is_value() || second != Operand::value(first.item() + period)) return false;
      if (at - first.item() >= std::uint64_t{furthest_carry + 1} * period) return false;
    }
    return true;
  }

  /// The loops of one period around an anchor. Where a trip begins is not known, so there is one
  /// that starts as early as it can, and one that ends as late.
  std::vector<RolledLoop> loops_at(std::uint32_t anchor, std::uint32_t period, Range range) {
    Range run{anchor, anchor + period};
    while (run.end < range.end && is_steady(run.end - period, period)) ++run.end;
    while (run.begin > range.begin && is_steady(run.begin - 1, period)) --run.begin;
    budget_ -= run.size() - period;
    if (run.size() < 2 * period) return {};

    // The first trips read initial values, so only their opcodes need agree.
    const std::uint32_t earliest =
        run.begin - std::min(run.begin - range.begin, furthest_carry * period);
    while (run.begin > earliest && recurs(run.begin - 1, period)) --run.begin;

    std::vector<RolledLoop> loops;
    const std::uint32_t trips = run.size() / period;
    const auto attempt = [&](std::uint32_t start) {
      RolledLoop loop{.start = start, .period = period, .trips = trips};
      if (trim_to_fit(loop) && is_worth_rolling(loop)) loops.push_back(std::move(loop));
    };
    attempt(run.begin);
    if (run.size() % period != 0) attempt(run.begin + run.size() % period);
    return loops;
  }

  /// Drops the trips that do not fit, from whichever end is nearer to them.
  bool trim_to_fit(RolledLoop& loop) {
    constexpr int most_attempts = 6;
    for (int attempt = 0; attempt < most_attempts && loop.trips >= fewest_trips; ++attempt) {
      const std::optional<std::uint32_t> misfit =
          LoopChecker(groups_, listing_, last_uses_, nest_).find_misfit(loop);
      budget_ -= std::int64_t{misfit.value_or(loop.trips)} * loop.period;
      if (!misfit) return true;
      if (*misfit <= loop.trips / 2) {
        loop.start += (*misfit + 1) * loop.period;
        loop.trips -= *misfit + 1;
      } else {
        loop.trips = *misfit;
      }
    }
    return false;
  }

  /// A short loop is not worth a table: a stencil's sum would become one.
  bool is_worth_rolling(const RolledLoop& loop) const {
    if (loop.carries.size() >= loop.saved()) return false;
    if (loop.trips >= wanted_.sure_trips && nest_.empty()) return true;
    const std::uint32_t length = loop.end() - loop.start;
    return length >= (loop.trips >= 8 ? 64U : 256U) ||
           (loop.trips >= wanted_.fewest_trips && needs_no_table(loop));
  }

  /// A few threads are asked, since those at the edge of a grid read imports.
  bool needs_no_table(const RolledLoop& loop) const {
    const Group& group = *groups_.front();
    return std::ranges::any_of(std::array{0.0, 0.383, 0.557, 0.691}, [&](double share) {
      return needs_no_table(
          loop, group.row(static_cast<std::size_t>(share * static_cast<double>(group.threads()))));
    });
  }

  bool needs_no_table(const RolledLoop& loop, const std::uint32_t* row) const {
    for (std::uint32_t item = loop.last_trip(); item < loop.end(); ++item) {
      for (std::uint32_t position = 0; position < 3; ++position) {
        const Operand operand = listing_.operand({item, position});
        if (!operand.is_slot()) continue;
        const std::vector<std::uint32_t> columns = columns_of(listing_, {&loop}, {item, position});
        const auto step = [&](std::size_t trip) {
          return row[columns[trip]] - row[columns[trip - 1]];
        };
        for (std::size_t trip = 1; trip < columns.size(); ++trip) {
          if (step(trip) != (operand.is_constant() ? 0 : step(1))) return false;
        }
      }
    }
    return true;
  }

  std::span<const Group* const> groups_;
  Loops wanted_;
  const Listing& listing_;
  LargeArray<std::uint32_t> last_uses_;
  StretchFinder stretches_;
  LoopNest nest_;
  std::int64_t budget_;
};

Rolled roll(std::span<const Group* const> groups, std::optional<Listing> stores_inline,
            Loops wanted) {
  Rolled rolled{groups.front()->shape, std::move(stores_inline), {}};
  Roller(groups, rolled.listing(), wanted).search({0, rolled.listing().size()}, rolled.loops);
  return rolled;
}

/// Not if there are too few stores, nor if they only give what a loop ends with.
bool may_store_in_a_loop(const Rolled& stores_last) {
  const auto stores = stores_of(stores_last.listing());
  if (stores.size() < fewest_trips) return false;
  if (stores_last.loops.empty()) return true;
  const RolledLoop& last = stores_last.loops.back();
  return stores.front().operands[0].item() < last.last_trip() ||
         stores.back().operands[0].item() >= last.end();
}

}  // namespace

Rolled reroll(std::span<const Group* const> groups, Loops wanted) {
  const Listing& listing = groups.front()->shape->listing;
  const auto roll_inline = [&] { return roll(groups, list_with_stores_inline(listing), wanted); };

  // Stores at the end leave the last trip like the others; stores inline can be part of each trip.
  // If there are very many they must be, and it would take long to find that nothing else rolls.
  constexpr std::size_t very_many_stores = 4096;
  if (stores_of(listing).size() >= very_many_stores) return roll_inline();
  Rolled at_end = roll(groups, std::nullopt, wanted);
  if (!may_store_in_a_loop(at_end)) return at_end;
  Rolled in_line = roll_inline();
  return std::move(saved_by(in_line.loops) > saved_by(at_end.loops) ? in_line : at_end);
}

}  // namespace codegraph::detail
