#include "lower/affine_fit.hpp"

#include <algorithm>
#include <numeric>

namespace codegraph::detail {
namespace {

/// Whether each row of every block of `rows` rows is the row before plus `stride`.
bool has_stride(std::span<const std::uint32_t> values, std::size_t rows, std::size_t row_length,
                std::uint32_t stride) {
  for (std::size_t block = 0; block < values.size(); block += rows * row_length) {
    std::uint32_t differences = 0;
    for (std::size_t at = block + row_length; at < block + rows * row_length; ++at) {
      differences |= values[at] - values[at - row_length] - stride;
    }
    if (differences != 0) return false;
  }
  return true;
}

/// Every `span`-th of a slot's values.
struct Samples {
  std::span<const std::uint32_t> values;
  std::size_t span;
  bool only_repeats;

  std::size_t size() const { return values.size() / span; }

  /// Whether going `distance` on from `at` adds what it does from the start.
  bool moves_alike(std::size_t at, std::size_t distance) const {
    const std::uint32_t expected = only_repeats ? 0 : values[distance * span] - values[0];
    return values[(at + distance) * span] - values[at * span] == expected;
  }
};

/// The longest innermost axis with one stride. That may break only where the axis ends, so the
/// extent divides every break.
std::size_t regular_extent(const Samples& samples) {
  std::size_t extent = samples.size();
  for (std::size_t at = 1; at < samples.size() && extent > 1; ++at) {
    if (!samples.moves_alike(at - 1, 1)) extent = std::gcd(extent, at);
  }
  return extent;
}

/// The shortest innermost axis that is irregular, but alike in each of its turns; or all of them.
std::size_t irregular_extent(const Samples& samples) {
  constexpr std::size_t fewest_turns = 3;
  const auto repeats_after = [&](std::size_t extent) {
    std::size_t at = 0;
    while (at + extent < samples.size() && samples.moves_alike(at, extent)) ++at;
    return at + extent == samples.size();
  };
  std::size_t shortest = samples.size();
  for (std::size_t divisor = 2; divisor * divisor <= samples.size(); ++divisor) {
    if (samples.size() % divisor != 0) continue;
    for (const std::size_t extent : {divisor, samples.size() / divisor}) {
      if (extent < shortest && extent * fewest_turns <= samples.size() && repeats_after(extent))
        shortest = extent;
    }
  }
  return shortest;
}

}  // namespace

void AxisFinder::add(std::span<const std::uint32_t> values, bool only_repeats) {
  for (std::size_t span = 1; span < length_;) {
    const Samples samples{values, span, only_repeats};
    std::size_t extent = regular_extent(samples);
    if (extent == 1) extent = irregular_extent(samples);
    span *= extent;
    const auto nests = [&](std::size_t other) { return span % other == 0 || other % span == 0; };
    if (!std::ranges::all_of(spans_, nests)) return;
    spans_.insert(span);
  }
}

std::vector<std::int64_t> AxisFinder::extents() const {
  std::vector<std::int64_t> extents;
  for (auto outer = spans_.rbegin(); std::next(outer) != spans_.rend(); ++outer) {
    extents.push_back(static_cast<std::int64_t>(*outer / *std::next(outer)));
  }
  return extents;
}

Strides extract_strides(LargeArray<std::uint32_t>& values, std::span<const Dimension> dimensions) {
  Strides strides;
  std::size_t row_length = values.size();
  for (const auto [extent, only_repeats] : dimensions) {
    const auto rows = static_cast<std::size_t>(extent);
    row_length /= rows;
    const std::uint32_t stride = only_repeats || rows == 1 ? 0 : values[row_length] - values[0];
    if (!has_stride(values, rows, row_length, stride)) {
      strides.emplace_back();
      continue;
    }
    strides.emplace_back(static_cast<std::int32_t>(stride));
    const std::size_t blocks = values.size() / (rows * row_length);
    for (std::size_t block = 1; block < blocks; ++block) {
      std::copy_n(&values[block * rows * row_length], row_length, &values[block * row_length]);
    }
    values.resize(blocks * row_length);
  }
  return strides;
}

}  // namespace codegraph::detail
