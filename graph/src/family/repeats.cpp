#include "family/repeats.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

std::vector<Amount> movement(const Piece& from, const Piece& to) {
  std::vector<Amount> moved(from.start.size());
  std::ranges::transform(to.start, from.start, moved.begin(), std::minus());
  return moved;
}

bool has_pieces_of(const SketchedStage& a, const SketchedStage& b) {
  return std::ranges::equal(
      a, b, [](const Piece& x, const Piece& y) { return x.code == y.code && x.nest == y.nest; });
}

/// How many times the first `period` stages come.
std::size_t count_trips(std::span<const SketchedStage> stages, std::size_t period) {
  const auto moves_evenly = [&](std::size_t at) {
    for (std::size_t piece = 0; at >= 2 * period && piece < stages[at].size(); ++piece) {
      const Piece& before = stages[at - period][piece];
      if (movement(before, stages[at][piece]) != movement(stages[at - 2 * period][piece], before))
        return false;
    }
    return true;
  };
  std::size_t at = period;
  while (at < stages.size() && has_pieces_of(stages[at - period], stages[at]) && moves_evenly(at))
    ++at;
  return at / period;
}

}  // namespace

std::vector<Stretch> find_repeats(std::vector<SketchedStage> stages) {
  constexpr std::size_t fewest_trips = 3;
  constexpr std::size_t longest_period = 64;
  std::vector<Stretch> stretches;
  for (std::span<SketchedStage> rest = stages; !rest.empty();) {
    std::size_t period = 1;
    std::size_t trips = 1;
    for (std::size_t tried = 1; tried <= longest_period && fewest_trips * tried <= rest.size();
         ++tried) {
      const std::size_t found = count_trips(rest, tried);
      if (found < fewest_trips || found * tried <= period * trips) continue;
      period = tried;
      trips = found;
    }

    Stretch& stretch = stretches.emplace_back();
    if (trips > 1) stretch.trips = static_cast<std::int64_t>(trips);
    for (std::size_t at = 0; at < period; ++at) {
      for (std::size_t piece = 0; trips > 1 && piece < rest[at].size(); ++piece)
        rest[at][piece].by_turn = movement(rest[at][piece], rest[at + period][piece]);
      stretch.stages.push_back(std::move(rest[at]));
    }
    rest = rest.subspan(period * trips);
  }
  return stretches;
}

}  // namespace codegraph::detail
