// <cmath> on traced values, found by argument-dependent lookup: write `using std::sqrt; sqrt(x)`.
#pragma once

#include <cmath>
#include <initializer_list>
#include <limits>

#include <codegraph/traced/operators.hpp>

namespace codegraph::detail {

/// The type that <cmath> computes these in.
template <Number... T>
using Floating = std::conditional_t<(std::same_as<PlainOf<T>, float> && ...), float, double>;

template <class T>
Real<T> interpolate(const Real<T>& a, const Real<T>& b, const Real<T>& t);

/// The unsigned integer as wide as a number.
template <class T>
using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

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

template <class T>
Bool isnormal(const Real<T>& x) {
  const Bool is_finite = isfinite(x);
  return is_finite & (fabs(x) >= std::numeric_limits<T>::min());
}

/// A plain `int`, for a `switch`, and so a guard.
template <class T>
CODEGRAPH_GUARDS int fpclassify(const Real<T>& x) {
  Int kind = codegraph::select(x == 0, FP_ZERO, FP_SUBNORMAL);
  kind = codegraph::select(isnormal(x), FP_NORMAL, kind);
  kind = codegraph::select(isinf(x), FP_INFINITE, kind);
  return static_cast<int>(codegraph::select(isnan(x), FP_NAN, kind));
}

#define CODEGRAPH_QUIET_COMPARISON(name, ...) \
  template <class A, class B>                 \
    requires detail::Mixed<A, B>              \
  Bool name(const A& a, const B& b) {         \
    return __VA_ARGS__;                       \
  }
CODEGRAPH_QUIET_COMPARISON(isless, a < b)
CODEGRAPH_QUIET_COMPARISON(islessequal, a <= b)
CODEGRAPH_QUIET_COMPARISON(isgreater, a > b)
CODEGRAPH_QUIET_COMPARISON(isgreaterequal, a >= b)
CODEGRAPH_QUIET_COMPARISON(islessgreater, (a < b) | (b < a))
CODEGRAPH_QUIET_COMPARISON(isunordered, !((a < b) | (b <= a)))
#undef CODEGRAPH_QUIET_COMPARISON

// The rest are made of operations that every back end computes exactly.

template <class T>
Real<T> ldexp(const Real<T>& x, const Int& exponent);

template <class T>
Real<T> frexp(const Real<T>& x, Int* exponent);

template <class T>
Real<T> modf(const Real<T>& x, Real<T>* whole);

/// As in C, the quotient is right in its sign and its last three bits.
template <class T>
Real<T> remquo(const Real<T>& x, const std::type_identity_t<Real<T>>& y, Int* quotient);

template <class T>
Int ilogb(const Real<T>& x);

template <class T>
Real<T> scalbn(const Real<T>& x, const Int& exponent) {
  return ldexp(x, exponent);
}

template <class T>
Real<T> scalbln(const Real<T>& x, const Integer<long>& exponent) {
  constexpr long plenty = 10'000;
  const Integer<long> bounded = codegraph::select(exponent < -plenty, -plenty, exponent);
  return ldexp(x, Int(codegraph::select(bounded > plenty, plenty, bounded)));
}

/// A plain exponent is a guard.
template <class T>
CODEGRAPH_GUARDS Real<T> frexp(const Real<T>& x, int* exponent) {
  Int traced;
  const Real<T> fraction = frexp(x, &traced);
  *exponent = static_cast<int>(traced);
  return fraction;
}

/// A plain quotient is a guard.
template <class T>
CODEGRAPH_GUARDS Real<T> remquo(const Real<T>& x, const std::type_identity_t<Real<T>>& y,
                                int* quotient) {
  Int traced;
  const Real<T> rest = remquo(x, y, &traced);
  *quotient = static_cast<int>(traced);
  return rest;
}

#define CODEGRAPH_ROUNDING(name, rounding, Whole) \
  template <class T>                              \
  Integer<Whole> name(const Real<T>& x) {         \
    return Integer<Whole>(rounding(x));           \
  }
CODEGRAPH_ROUNDING(lround, round, long)
CODEGRAPH_ROUNDING(llround, round, long long)
CODEGRAPH_ROUNDING(lrint, rint, long)
CODEGRAPH_ROUNDING(llrint, rint, long long)
#undef CODEGRAPH_ROUNDING

template <class A, class B>
  requires detail::Mixed<A, B>
auto fdim(const A& a, const B& b) {
  using Result = Real<detail::Floating<A, B>>;
  const Result x = a;
  const Result y = b;
  const Bool is_none = x <= y;
  return codegraph::select(is_none, Result(0), x - y);
}

/// Exact at both ends, and never past `b` until `t` is past 1.
template <class A, class B, class C>
  requires detail::Mixed<A, B, C>
auto lerp(const A& a, const B& b, const C& t) {
  using Result = Real<detail::Floating<A, B, C>>;
  return detail::interpolate(Result(a), Result(b), Result(t));
}

template <class A, class B, class C>
  requires detail::Mixed<A, B, C>
auto hypot(const A& a, const B& b, const C& c) {
  using Result = Real<detail::Floating<A, B, C>>;
  return hypot(hypot(Result(a), Result(b)), Result(c));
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

// Code that said `std::max(x, 0.0)` has two types once `x` is traced.
#define CODEGRAPH_EXTREME(name)                                                            \
  template <class A, class B>                                                              \
    requires detail::Mixed<A, B> && (!std::same_as<A, B>)                                  \
  auto name(const A& a, const B& b) {                                                      \
    using Common = detail::TracedOf<detail::Arithmetic<A, B>>;                             \
    return name(Common(a), Common(b));                                                     \
  }                                                                                        \
  template <detail::TracedNumber T>                                                        \
  T name(std::initializer_list<T> numbers) {                                               \
    T extreme = *numbers.begin();                                                          \
    for (const T& number : std::span(numbers).subspan(1)) extreme = name(extreme, number); \
    return extreme;                                                                        \
  }
CODEGRAPH_EXTREME(min)
CODEGRAPH_EXTREME(max)
#undef CODEGRAPH_EXTREME

/// What `std::clamp` gives, but as data and not as guards.
template <detail::TracedNumber T>
T clamp(const T& x, const T& low, const T& high) {
  return min(max(x, low), high);
}

template <class A, class B, class C>
  requires detail::Mixed<A, B, C> && (!std::same_as<A, B> || !std::same_as<A, C>)
auto clamp(const A& x, const B& low, const C& high) {
  return min(max(x, low), high);
}

}  // namespace codegraph::traced
