#pragma once

#include <concepts>
#include <type_traits>

namespace codegraph::detail {

/// How many pieces of some length cover a whole that is not negative.
template <std::integral Number>
constexpr Number pieces_in(Number whole, std::type_identity_t<Number> piece) {
  return (whole + piece - 1) / piece;
}

/// The least multiple of `step` that is not below a number.
template <std::integral Number>
constexpr Number round_up(Number number, std::type_identity_t<Number> step) {
  return pieces_in(number, step) * step;
}

}  // namespace codegraph::detail
