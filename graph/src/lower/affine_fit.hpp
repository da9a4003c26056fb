// Finds the axes and strides in a slot's values.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <codegraph/ir/large_array.hpp>

namespace codegraph::detail {

/// Splits a run of threads, or of trips, into nested axes along which indices are affine.
class AxisFinder {
 public:
  explicit AxisFinder(std::size_t length) : length_(length), spans_{1, length} {}

  /// Adds the axes that one slot needs, given its value at each step, unless they cross those
  /// already found. With `only_repeats`, the only stride that counts is zero.
  void add(std::span<const std::uint32_t> values, bool only_repeats);

  /// Outermost first. Their product is the length, and none is 1.
  std::vector<std::int64_t> extents() const;

 private:
  std::size_t length_;
  std::set<std::size_t> spans_;  ///< The steps in one turn of each axis. Each divides the next.
};

struct Dimension {
  std::int64_t extent;
  bool only_repeats;  ///< Whether the only stride that counts is zero.
};

using Strides = std::vector<std::optional<std::int64_t>>;

/// Takes out of an array every dimension along which it has a constant stride. Returns the stride
/// of each, or none for one that stays. What is left in `values` is the part at 0 of those taken
/// out.
Strides extract_strides(LargeArray<std::uint32_t>& values, std::span<const Dimension> dimensions);

}  // namespace codegraph::detail
