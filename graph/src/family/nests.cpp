#include "family/nests.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

namespace codegraph::detail {
namespace {

/// Points that are being gathered. Each pass joins those a step apart into one, which is the first
/// of them with their count as one more number.
struct Chains {
  Points points;
  std::vector<std::size_t> firsts;
  std::vector<Point> steps;

  explicit Chains(Points all) : points(std::move(all)), firsts(points.count) {
    std::iota(firsts.begin(), firsts.end(), 0);
  }

  bool follows(std::size_t earlier, std::size_t later, const Point& step) const {
    for (std::size_t at = 0; at < step.size(); ++at) {
      if (points[later][at] - points[earlier][at] != step[at]) return false;
    }
    return true;
  }

  /// `length_from(at)` takes the chain that starts at a point, and is 0 if none does.
  template <class LengthFrom>
  void join(const Point& step, LengthFrom length_from) {
    Points joined;
    std::vector<std::size_t> joined_firsts;
    Point point;
    for (std::size_t at = 0; at < points.count; ++at) {
      const std::size_t length = length_from(at);
      if (length == 0) continue;
      point.assign(points[at].begin(), points[at].end());
      point.push_back(static_cast<std::int64_t>(length));
      joined.add(point);
      joined_firsts.push_back(firsts[at]);
    }
    points = std::move(joined);
    firsts = std::move(joined_firsts);
    steps.push_back(step);
  }

  void join_neighbours(const Point& step) {
    std::size_t end = 0;
    join(step, [&](std::size_t at) -> std::size_t {
      if (at < end) return 0;
      for (end = at + 1; end < points.count && follows(end - 1, end, step);) ++end;
      return end - at;
    });
  }

  void join_anywhere(const Point& step) {
    std::multimap<Point, std::size_t> left;
    for (std::size_t at = 0; at < points.count; ++at)
      left.emplace(Point(points[at].begin(), points[at].end()), at);
    std::vector<bool> is_taken(points.count, false);
    join(step, [&](std::size_t at) {
      std::size_t length = 0;
      Point next(points[at].begin(), points[at].end());
      for (bool goes_on = !is_taken[at]; goes_on;) {
        const auto found = left.lower_bound(next);
        goes_on = found != left.end() && found->first == next;
        if (!goes_on) break;
        is_taken[left.extract(found).mapped()] = true;
        std::ranges::transform(next, step, next.begin(), std::plus());
        ++length;
      }
      return length;
    });
  }

  /// Without the counters that only ever have one trip, but for the `kept` innermost.
  std::vector<PointNest> nests(std::size_t kept) const {
    std::vector<PointNest> all;
    const std::size_t width = points.width - steps.size();
    for (std::size_t at = 0; at < points.count; ++at) {
      PointNest nest{Point(points[at].begin(), points[at].end()), steps, firsts[at]};
      for (std::size_t level = steps.size(); level-- > kept;) drop_if_idle(nest, width, level);
      // Of a loop's several parts, which is chained first says only which is the longest.
      if (points.count > 1 && nest.steps.size() > kept && kept > 0) drop_if_idle(nest, width, 0);
      all.push_back(std::move(nest));
    }
    return all;
  }

  static void drop_if_idle(PointNest& nest, std::size_t width, std::size_t level) {
    const std::span<Point> outer = std::span(nest.steps).subspan(level + 1);
    const auto column = static_cast<std::ptrdiff_t>(width + level);
    const auto changes = [&](const Point& step) { return step[width + level] != 0; };
    if (nest.start[width + level] != 1 || std::ranges::any_of(outer, changes)) return;
    for (Point& step : outer) step.erase(step.begin() + column);
    nest.start.erase(nest.start.begin() + column);
    nest.steps.erase(nest.steps.begin() + static_cast<std::ptrdiff_t>(level));
  }
};

constexpr std::size_t most_steps = 16;

struct CommonStep {
  Point step;
  std::size_t count = 0;
  bool recurs = false;  ///< Whether it is ever taken twice running.

  /// Two points are a step apart whatever they are, and many have a few steps in common by chance.
  bool is_regular_among(const Points& points) const {
    return count >= 2 && 32 * count >= points.count;
  }
};

/// Between points that are `distance` apart in the list. Of two as common, the one seen first.
CommonStep commonest_step(const Points& points, std::size_t distance, Pairs pairs) {
  std::map<Point, std::size_t> numbers;
  std::vector<CommonStep> seen;
  std::vector<std::size_t> taken;
  Point step(points.width);
  for (std::size_t at = 0, number = 0; at + distance < points.count; ++at) {
    std::ranges::transform(points[at + distance], points[at], step.begin(), std::minus());
    if (seen.empty() || step != seen[number].step) {
      number = numbers.try_emplace(step, seen.size()).first->second;
      if (number == seen.size()) seen.push_back({step});
    }
    ++seen[number].count;
    taken.push_back(number);
    if (at >= distance && taken[at - distance] == number) seen[number].recurs = true;
  }
  if (pairs == Pairs::stay_apart)
    std::erase_if(seen, [](const CommonStep& one) { return !one.recurs; });
  return seen.empty() ? CommonStep() : *std::ranges::max_element(seen, {}, &CommonStep::count);
}

Chains chain_in_order(const Points& points, Pairs pairs = Pairs::are_loops) {
  Chains chains(points);
  while (chains.steps.size() < most_steps) {
    const CommonStep common = commonest_step(chains.points, 1, pairs);
    if (!common.is_regular_among(chains.points)) break;
    chains.join_neighbours(common.step);
  }
  return chains;
}

/// The nearest that is common.
std::optional<Point> step_nearby(const Points& points, Pairs pairs) {
  constexpr std::size_t furthest = 12;
  std::vector<CommonStep> steps;
  std::size_t most = 0;
  for (std::size_t distance = 1; distance <= furthest; ++distance) {
    most = std::max(most, steps.emplace_back(commonest_step(points, distance, pairs)).count);
    if (2 * steps.front().count >= points.count) break;
  }
  for (CommonStep& one : steps) {
    if (one.is_regular_among(points) && 3 * one.count >= most) return std::move(one.step);
  }
  return std::nullopt;
}

}  // namespace

std::vector<PointNest> find_nests_in_order(const Points& points) {
  return chain_in_order(points).nests(0);
}

std::vector<PointNest> find_nests(const Points& points, Pairs pairs) {
  std::vector<PointNest> in_order = chain_in_order(points, pairs).nests(0);
  if (in_order.size() == 1) return in_order;
  Chains chains(points);
  while (const std::optional<Point> step = step_nearby(chains.points, pairs)) {
    const std::size_t before = chains.points.count;
    chains.join_anywhere(*step);
    if (chains.points.count == before || chains.steps.size() == most_steps) break;
  }
  return chains.points.count < in_order.size() ? chains.nests(0) : in_order;
}

std::vector<PointNest> TripNester::find(const Points& trips) {
  std::vector<PointNest> best;
  const auto cost = [](const std::vector<PointNest>& nests) {
    return std::pair(nests.size(), nests.front().steps.size());
  };
  for (const std::vector<Point>& steps : known_steps_) {
    if (steps.front().size() != trips.width) continue;
    Chains chains(trips);
    for (const Point& step : steps) chains.join_neighbours(step);
    std::vector<PointNest> nests = chains.nests(1);
    if (best.empty() || cost(nests) < cost(best)) best = std::move(nests);
    if (best.size() == 1 && best.front().steps.size() == 1) return best;
  }
  const Chains own = chain_in_order(trips);
  std::vector<PointNest> nests = own.nests(1);
  if (!best.empty() && cost(best) <= cost(nests)) return best;
  constexpr std::size_t most_known = 8;
  if (!own.steps.empty() && known_steps_.size() < most_known) known_steps_.push_back(own.steps);
  return nests;
}

}  // namespace codegraph::detail
