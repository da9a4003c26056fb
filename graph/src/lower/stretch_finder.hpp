#pragma once

#include "lower/shape.hpp"

namespace codegraph::detail {

/// Items of a listing.
struct Range {
  std::uint32_t begin;
  std::uint32_t end;

  std::uint32_t size() const { return end - begin; }
};

/// Rules out a period in logarithmic time, by hashes of opcodes and kinds of operand. Without it,
/// every multiple of an inner loop's period would cost a walk along that loop.
class StretchFinder {
 public:
  explicit StretchFinder(const Listing& listing);

  /// Whether, within `range`, a whole period of items around `anchor` looks like the next period.
  /// It may be wrong to say yes, never to say no.
  bool repeats_for_a_period(std::uint32_t anchor, std::uint32_t period, Range range) const;

 private:
  /// Of the 2^`level` items from `first`.
  std::uint32_t hash(std::uint32_t first, int level) const {
    return prefixes_[first + (1U << level)] - prefixes_[first] * powers_[level];
  }

  LargeArray<std::uint32_t> prefixes_;
  std::array<std::uint32_t, 32> powers_{};
};

}  // namespace codegraph::detail
