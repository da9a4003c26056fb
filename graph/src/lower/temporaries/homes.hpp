#pragma once

#include "lower/groups.hpp"

namespace codegraph::detail {

/// The element of an array that a temporary stands for.
struct Home {
  static constexpr std::uint32_t none = ~0U;

  std::uint32_t array = none;  ///< An argument's number, or a later one for an array of our own.
  std::uint32_t element = 0;
};

/// For each computed temporary, the output that it also is. Failing that, the output to which the
/// last stage that does the same work in as many threads stores the same thread's same value.
LargeArray<Home> find_homes(const Grouping& grouping);

}  // namespace codegraph::detail
