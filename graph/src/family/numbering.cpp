#include "family/numbering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>

namespace codegraph::detail {
namespace {

/// Adds the counters at each point of a nest.
void list_counters(const PointNest& nest, Point extents, Point& counters, Points& all) {
  if (extents.empty()) {
    all.add(counters);
    return;
  }
  const std::int64_t extent = extents.back();
  extents.pop_back();
  const auto step = std::span(nest.steps[extents.size()]).last(extents.size());
  for (counters.push_back(0); counters.back() < extent; ++counters.back()) {
    list_counters(nest, extents, counters, all);
    std::ranges::transform(extents, step, extents.begin(), std::plus());
  }
  counters.pop_back();
}

Points counters_of(const PointNest& nest) {
  Points all;
  Point counters;
  list_counters(nest, Point(nest.start.end() - std::ssize(nest.steps), nest.start.end()), counters,
                all);
  return all;
}

/// Says how many of each of a nest's steps lead from its start to a point.
class Lattice {
 public:
  Lattice(const PointNest& nest, std::size_t width) : nest_(nest), width_(width) {
    for (const Point& step : nest.steps) {
      std::vector<double> rest(step.begin(), step.begin() + static_cast<std::ptrdiff_t>(width));
      for (const std::vector<double>& earlier : normals_) {
        const double share = dot(rest, earlier) / dot(earlier, earlier);
        for (std::size_t at = 0; at < width; ++at) rest[at] -= share * earlier[at];
      }
      if (dot(rest, rest) < 1e-6) break;
      normals_.push_back(std::move(rest));
    }
  }

  /// None if there is no one way, in whole steps.
  std::optional<Point> counters_at(std::span<const std::int64_t> point) const {
    if (normals_.size() < nest_.steps.size()) return std::nullopt;
    Point rest(width_);
    std::ranges::transform(point, nest_.start, rest.begin(), std::minus());
    Point counters;
    for (std::size_t level = normals_.size(); level-- > 0;) {
      const std::vector<double>& normal = normals_[level];
      counters.push_back(std::llround(dot(rest, normal) / dot(normal, normal)));
      for (std::size_t at = 0; at < width_; ++at)
        rest[at] -= counters.back() * nest_.steps[level][at];
    }
    return rest == Point(width_, 0) ? std::optional(counters) : std::nullopt;
  }

 private:
  template <class Vector>
  static double dot(const Vector& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  const PointNest& nest_;
  std::size_t width_;
  std::vector<std::vector<double>> normals_;  ///< Of each step: its part across those before.
};

/// None unless the points are distinct places of the lattice, and fill much of a box of it.
std::optional<Points> number_on(const Lattice& lattice, const Points& points) {
  Points all;
  std::set<Point> seen;
  Point least;
  Point greatest;
  for (std::size_t at = 0; at < points.count; ++at) {
    const std::optional<Point> counters = lattice.counters_at(points[at]);
    if (!counters || !seen.insert(*counters).second) return std::nullopt;
    if (at == 0) least = greatest = *counters;
    std::ranges::transform(least, *counters, least.begin(), std::ranges::min);
    std::ranges::transform(greatest, *counters, greatest.begin(), std::ranges::max);
    all.add(*counters);
  }
  double box = 1;
  for (std::size_t at = 0; at < all.width; ++at)
    box *= static_cast<double>(greatest[at] - least[at] + 1);
  if (box > 2.5 * static_cast<double>(points.count)) return std::nullopt;
  for (std::size_t at = 0; at < all.numbers.size(); ++at) all.numbers[at] -= least[at % all.width];
  return all;
}

}  // namespace

Points number_points(const Points& points) {
  const std::vector<PointNest> nests = find_nests_in_order(points);
  const PointNest& deepest =
      *std::ranges::max_element(nests, {}, [](const PointNest& one) { return one.steps.size(); });
  if (nests.size() == 1 && !deepest.steps.empty()) return counters_of(deepest);
  if (deepest.steps.size() > 1) {
    if (std::optional<Points> counters = number_on(Lattice(deepest, points.width), points))
      return std::move(*counters);
  }
  return counters_of({{static_cast<std::int64_t>(points.count)}, {{}}});
}

}  // namespace codegraph::detail
