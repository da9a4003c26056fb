// <bit> on traced values.
#pragma once

#include <bit>

#include <codegraph/traced/math.hpp>

namespace codegraph {

/// The `To` with the same bits as a number of its size; traced if that is. The bits of a NaN that
/// was computed may differ between back ends.
template <Element To, detail::Number From>
  requires(sizeof(To) == sizeof(detail::PlainOf<From>) && sizeof(To) > 1)
auto bit_cast(const From& number) {
  using detail::Op;
  using Plain = detail::PlainOf<From>;
  using Word = detail::Word<To>;
  if constexpr (!detail::TracedNumber<From>) {
    return std::bit_cast<To>(static_cast<Plain>(number));
  } else if constexpr (std::floating_point<Plain>) {
    const detail::Operation recast(Op::recast, type_of<Plain>, type_of<Word>);
    return codegraph::bit_cast<To>(
        detail::Inside::wrap<Word>(apply(recast, detail::Inside::of(number))));
  } else if constexpr (std::floating_point<To>) {
    const detail::Operation recast(Op::recast, type_of<Word>, type_of<To>);
    return detail::Inside::wrap<To>(apply(recast, detail::operand<Word>(number)));
  } else {
    return Integer<To>(number);
  }
}

namespace traced {

template <std::unsigned_integral T>
Integer<T> rotl(const Integer<T>& x, const Int& count) {
  const Integer<T> high = x << count;
  return high | (x >> -count);
}

template <std::unsigned_integral T>
Integer<T> rotr(const Integer<T>& x, const Int& count) {
  return rotl(x, -count);
}

template <std::unsigned_integral T>
Int popcount(const Integer<T>& x) {
  constexpr T ones = ~T();
  Integer<T> sums = x - ((x >> 1) & (ones / 3));
  const Integer<T> low = sums & (ones / 5);
  sums = low + ((sums >> 2) & (ones / 5));
  sums = (sums + (sums >> 4)) & (ones / 17);
  return (sums * (ones / 255)) >> (8 * sizeof(T) - 8);
}

template <std::unsigned_integral T>
Int countr_zero(const Integer<T>& x) {
  const Integer<T> below = x - T(1);
  return popcount(below & ~x);
}

template <std::unsigned_integral T>
Int countl_zero(const Integer<T>& x) {
  Integer<T> filled = x;
  for (std::size_t shift = 1; shift < 8 * sizeof(T); shift *= 2) filled |= filled >> shift;
  return popcount(~filled);
}

}  // namespace traced
}  // namespace codegraph
