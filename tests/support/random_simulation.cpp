#include "support/random_simulation.hpp"

#include <algorithm>

namespace test {

RandomSimulation::RandomSimulation(std::uint64_t seed)
    : engine_(seed),
      side_(std::array<std::size_t, 4>{7, 19, 32, 45}[pick(4)]),
      steps_(std::array<std::size_t, 4>{1, 2, 5, 9}[pick(4)]),
      swaps_(pick(2) == 0),
      output_stride_(1 + pick(2) * pick(50)) {
  for (std::size_t left = 1 + pick(3); left > 0; --left) passes_.push_back(make_pass());
}

RandomSimulation::Pass RandomSimulation::make_pass() {
  constexpr std::array kinds{Kind::stencil, Kind::stencil,   Kind::stencil,   Kind::rows,
                             Kind::scatter, Kind::reduction, Kind::recurrence};
  Pass pass{kinds[pick(kinds.size())],
            pick(field_count),
            pick(4),
            make_points(),
            {make_source(), make_source(), make_source()}};
  // Mostly it leaves what it reads alone.
  for (Source& source : pass.sources) {
    if (source.field == pass.target && pick(4) != 0)
      source.field = (source.field + 1) % field_count;
  }
  const bool is_triangular = pick(2) == 0;
  for (std::size_t point = 0; point < size(); ++point) {
    pass.lengths.push_back(is_triangular ? point / side_ : 60 / (1 + pick(60)) - 1);
  }
  return pass;
}

std::vector<std::size_t> RandomSimulation::make_points() {
  const std::size_t region = pick(6);
  std::vector<std::size_t> points;
  for (std::size_t point = 0; point < size(); ++point) {
    const std::size_t i = point / side_;
    const std::size_t j = point % side_;
    const bool is_inside = std::min(i, j) > 0 && std::max(i, j) + 1 < side_;
    const std::array is_wanted{true, true, is_inside, is_inside, j <= i, pick(9) != 0};
    if (is_wanted[region]) points.push_back(point);
  }
  if (pick(8) == 0) std::ranges::reverse(points);
  return points;
}

RandomSimulation::Source RandomSimulation::make_source() {
  Source source{pick(field_count), {}};
  const std::size_t form = pick(8);
  const std::size_t down = pick(3);
  const std::size_t across = pick(3);
  for (std::size_t point = 0; point < size(); ++point) {
    const std::size_t i = point / side_;
    const std::size_t j = point % side_;
    const auto wrapped = [&](std::size_t at) { return (at + side_ - 1) % side_; };
    const auto clamped = [&](std::size_t at) { return std::clamp<std::size_t>(at, 1, side_) - 1; };
    const std::size_t near = clamped(i + down) * side_ + clamped(j + across);
    const std::array elements{
        point,         point, near,        near, wrapped(i + down) * side_ + wrapped(j + across),
        j * side_ + i, i,     pick(size())};
    source.elements.push_back(elements[form]);
  }
  return source;
}

}  // namespace test
