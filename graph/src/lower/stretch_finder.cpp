#include "lower/stretch_finder.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

constexpr std::uint32_t multiplier = 0x9E3779B1U;

/// The greatest length up to `limit` that agrees, where `agrees(length, level)` tells whether the
/// next 2^`level` items after `length` do.
template <class Agrees>
std::uint32_t gallop(std::uint32_t limit, Agrees agrees) {
  std::uint32_t length = 0;
  const auto advance = [&](int level) {
    const bool advances = 1U << level <= limit - length && agrees(length, level);
    if (advances) length += 1U << level;
    return advances;
  };
  int level = 0;
  while (advance(level)) ++level;
  while (level-- > 0) advance(level);
  return length;
}

}  // namespace

StretchFinder::StretchFinder(const Listing& listing) : prefixes_(listing.size() + 1) {
  prefixes_[0] = 0;
  for (std::uint32_t at = 0; at < listing.size(); ++at) {
    const Item& item = listing.items[at];
    std::uint64_t token = item.operation.code() * 2U + item.is_store;
    for (const Operand operand : item.operands) token = (token + operand.kind()) * 0x100000001B3U;
    prefixes_[at + 1] = prefixes_[at] * multiplier + hash_of(token);
  }
  powers_[0] = multiplier;
  for (std::size_t level = 1; level < powers_.size(); ++level) {
    powers_[level] = powers_[level - 1] * powers_[level - 1];
  }
}

bool StretchFinder::repeats_for_a_period(std::uint32_t anchor, std::uint32_t period,
                                         Range range) const {
  const auto same = [&](std::uint32_t first, int level) {
    return hash(first, level) == hash(first + period, level);
  };
  const std::uint32_t ahead =
      gallop(std::min(period, range.end - anchor - period),
             [&](std::uint32_t length, int level) { return same(anchor + length, level); });
  const std::uint32_t behind =
      gallop(std::min(period - ahead, anchor - range.begin), [&](std::uint32_t length, int level) {
        return same(anchor - length - (1U << level), level);
      });
  return ahead + behind == period;
}

}  // namespace codegraph::detail
