// Finds the loop nests that would visit a list of points.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace codegraph::detail {

using Point = std::vector<std::int64_t>;

/// Points of one width, one after another.
struct Points {
  std::size_t width = 0;
  std::size_t count = 0;
  std::vector<std::int64_t> numbers;

  std::span<const std::int64_t> operator[](std::size_t at) const {
    return std::span(numbers).subspan(at * width, width);
  }

  void add(std::span<const std::int64_t> point) {
    width = point.size();
    numbers.insert(numbers.end(), point.begin(), point.end());
    ++count;
  }
};

/// The points that nested counters visit. `start` is the first point, followed by the extent of
/// each counter, innermost first. A counter's step is what one trip adds to the point and to the
/// extents inside it, so a triangle is a nest too.
struct PointNest {
  Point start;
  std::vector<Point> steps;
  std::size_t first = 0;  ///< The place of the first point in the list.
};

/// Nests that visit the points in their order.
std::vector<PointNest> find_nests_in_order(const Points& points);

/// Whether two trips make a loop. They save a kernel for opposite edges of a grid, but the step
/// between two parts of a grid that shift from run to run is never the same twice.
enum class Pairs : std::uint8_t { are_loops, stay_apart };

/// Nests that visit each point once, in any order: the two edges of a grid, say, come in turn.
std::vector<PointNest> find_nests(const Points& points, Pairs pairs);

/// Finds the nests of one loop in thread after thread. A thread with a trip or two shows no step of
/// its own, and takes that of its fellows.
class TripNester {
 public:
  std::vector<PointNest> find(const Points& trips);

 private:
  std::vector<std::vector<Point>> known_steps_;
};

}  // namespace codegraph::detail
