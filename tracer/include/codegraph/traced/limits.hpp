// Without these, generic code would compile and silently take 0 for every tolerance.
#pragma once

#include <limits>

#include <codegraph/traced/types.hpp>

namespace codegraph::detail {

template <class Number>
struct Limits : std::numeric_limits<PlainOf<Number>> {
  using Base = std::numeric_limits<PlainOf<Number>>;

  static constexpr Number min() noexcept { return Base::min(); }
  static constexpr Number max() noexcept { return Base::max(); }
  static constexpr Number lowest() noexcept { return Base::lowest(); }
  static constexpr Number epsilon() noexcept { return Base::epsilon(); }
  static constexpr Number round_error() noexcept { return Base::round_error(); }
  static constexpr Number infinity() noexcept { return Base::infinity(); }
  static constexpr Number quiet_NaN() noexcept { return Base::quiet_NaN(); }
  static constexpr Number signaling_NaN() noexcept { return Base::signaling_NaN(); }
  static constexpr Number denorm_min() noexcept { return Base::denorm_min(); }
};

}  // namespace codegraph::detail

template <class T>
struct std::numeric_limits<codegraph::Real<T>> : codegraph::detail::Limits<codegraph::Real<T>> {};

template <class T>
struct std::numeric_limits<codegraph::Integer<T>>
    : codegraph::detail::Limits<codegraph::Integer<T>> {};
