// <cmath> on traced values, found by argument-dependent lookup: write `using std::sqrt; sqrt(x)`.
#pragma once

#include <limits>

#include <codegraph/traced/operators.hpp>

namespace codegraph::detail {

/// The type that <cmath> computes these in.
template <Number... T>
using Floating = std::conditional_t<(std::same_as<PlainOf<T>, float> && ...), float, double>;

}  // namespace codegraph::detail

namespace codegraph::traced {

#define CODEGRAPH_FUNCTION(name, arity, ...)                                       \
  template <class... T>                                                            \
    requires(sizeof...(T) == (arity)) && detail::Mixed<T...>                       \
  auto name(const T&... operands) {                                                \
    return detail::compute<detail::Op::name, detail::Floating<T...>>(operands...); \
  }
CODEGRAPH_FUNCTIONS(CODEGRAPH_FUNCTION)
#undef CODEGRAPH_FUNCTION

template <class T>
Real<T> abs(const Real<T>& x) {
  return fabs(x);
}

template <class T>
Integer<T> abs(const Integer<T>& x) {
  const Bool is_negative = x < 0;
  return codegraph::select(is_negative, -x, x);
}

template <class T>
Real<T> nearbyint(const Real<T>& x) {
  return rint(x);
}

template <class T>
Bool isnan(const Real<T>& x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <class T>
Bool isinf(const Real<T>& x) {
  return fabs(x) > std::numeric_limits<T>::max();
}

template <class T>
Bool isfinite(const Real<T>& x) {
  return fabs(x) <= std::numeric_limits<T>::max();
}

template <class T>
Bool signbit(const Real<T>& x) {
  return copysign(T(1), x) < 0;
}

/// What `std::min` gives, NaN included, but as data and not as a guard.
template <detail::TracedNumber T>
T min(const T& a, const T& b) {
  return codegraph::select(b < a, b, a);
}

/// What `std::max` gives, NaN included, but as data and not as a guard.
template <detail::TracedNumber T>
T max(const T& a, const T& b) {
  return codegraph::select(a < b, b, a);
}

}  // namespace codegraph::traced
