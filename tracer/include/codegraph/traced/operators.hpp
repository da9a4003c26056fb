// Operators on traced values, alone or mixed with plain numbers, with C++'s usual conversions.
#pragma once

#include <iosfwd>

#include <codegraph/traced/types.hpp>

namespace codegraph::detail {

/// The type that C++ computes these in.
template <Number... T>
using Arithmetic = decltype((int() + ... + PlainOf<T>()));

/// The same, except that logic on truth values stays a truth value.
template <Number... T>
using Logic = std::conditional_t<(Truth<T> && ...), bool, Arithmetic<T...>>;

}  // namespace codegraph::detail

namespace codegraph::traced {

#define CODEGRAPH_OPERATOR(symbol, op, Kind, ...)                      \
  template <detail::Kind A, detail::Kind B>                            \
    requires detail::Mixed<A, B>                                       \
  constexpr auto operator symbol(const A& a, const B& b) {             \
    return detail::compute<detail::Op::op, detail::__VA_ARGS__>(a, b); \
  }                                                                    \
  template <detail::TracedNumber A, detail::Kind B>                    \
    requires detail::Kind<A>                                           \
  A& operator symbol##=(A & a, const B & b) {                          \
    return a = A(a symbol b);                                          \
  }

CODEGRAPH_OPERATOR(+, add, Number, Arithmetic<A, B>)
CODEGRAPH_OPERATOR(-, sub, Number, Arithmetic<A, B>)
CODEGRAPH_OPERATOR(*, mul, Number, Arithmetic<A, B>)
CODEGRAPH_OPERATOR(/, div, Number, Arithmetic<A, B>)
CODEGRAPH_OPERATOR(%, rem, Whole, Arithmetic<A, B>)
CODEGRAPH_OPERATOR(&, bit_and, Whole, Logic<A, B>)
CODEGRAPH_OPERATOR(|, bit_or, Whole, Logic<A, B>)
CODEGRAPH_OPERATOR(^, bit_xor, Whole, Logic<A, B>)
CODEGRAPH_OPERATOR(<<, shl, Whole, Arithmetic<A>)
CODEGRAPH_OPERATOR(>>, shr, Whole, Arithmetic<A>)
#undef CODEGRAPH_OPERATOR

#define CODEGRAPH_COMPARISON(symbol, op, first, second)                              \
  template <class A, class B>                                                        \
    requires detail::Mixed<A, B>                                                     \
  Bool operator symbol(const A& a, const B& b) {                                     \
    return detail::compute<detail::Op::op, detail::Arithmetic<A, B>>(first, second); \
  }

CODEGRAPH_COMPARISON(<, lt, a, b)
CODEGRAPH_COMPARISON(<=, le, a, b)
CODEGRAPH_COMPARISON(>, lt, b, a)
CODEGRAPH_COMPARISON(>=, le, b, a)
CODEGRAPH_COMPARISON(==, eq, a, b)
CODEGRAPH_COMPARISON(!=, ne, a, b)
#undef CODEGRAPH_COMPARISON

template <detail::TracedNumber A>
auto operator+(const A& a) {
  return detail::TracedOf<detail::Arithmetic<A>>(a);
}

template <detail::TracedNumber A>
constexpr auto operator-(const A& a) {
  return detail::compute<detail::Op::neg, detail::Arithmetic<A>>(a);
}

template <detail::TracedNumber A>
  requires detail::Whole<A>
auto operator~(const A& a) {
  return detail::compute<detail::Op::bit_not, detail::Arithmetic<A>>(a);
}

template <detail::TracedNumber A>
Bool operator!(const A& a) {
  return detail::compute<detail::Op::bit_not, bool>(a);
}

template <detail::TracedNumber A>
A& operator++(A& a) {
  return a += 1;
}

template <detail::TracedNumber A>
A& operator--(A& a) {
  return a -= 1;
}

template <detail::TracedNumber A>
A operator++(A& a, int) {
  const A before = a;
  ++a;
  return before;
}

template <detail::TracedNumber A>
A operator--(A& a, int) {
  const A before = a;
  --a;
  return before;
}

/// Prints the concrete value, with no guard.
template <class Char, class Traits, detail::TracedNumber A>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, const A& a) {
  return stream << peek(a);
}

/// Reads a constant.
template <class Char, class Traits, detail::TracedNumber A>
std::basic_istream<Char, Traits>& operator>>(std::basic_istream<Char, Traits>& stream, A& a) {
  detail::PlainOf<A> plain{};
  stream >> plain;
  a = plain;
  return stream;
}

}  // namespace codegraph::traced
