// Reading and writing at a traced index, and loops whose index is one.
#pragma once

#include <iterator>
#include <limits>
#include <utility>

#include <codegraph/traced/operators.hpp>

namespace codegraph {
namespace detail {

template <class Range>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<Range&>()))>;

/// A contiguous range of plain numbers or of traced ones.
template <class Range>
concept NumberRange = requires(Range& range) {
  std::size(range);
  requires Element<ElementOf<Range>> || TracedNumber<ElementOf<Range>>;
};

template <NumberRange Range>
Elements elements_of(const Range& range) {
  using T = ElementOf<Range>;
  return {std::data(range), static_cast<std::size_t>(std::size(range)), type_of<PlainOf<T>>,
          TracedNumber<T>};
}

/// A negative index becomes one that is too large.
template <Whole Index>
Position position_of(const Index& index) {
  using Unsigned = std::make_unsigned_t<Arithmetic<Index>>;
  return {type_of<Unsigned>, operand<Unsigned>(index)};
}

}  // namespace detail

/// `array[index]`, recorded as data and not as a guard. An index outside the array never traps: it
/// fails the instance if the result reaches an output or a guard. On plain numbers it gives NaN, or
/// 0 if the type has none.
template <detail::NumberRange Range, detail::Whole Index>
auto gather(const Range& array, const Index& index) {
  using T = detail::ElementOf<Range>;
  if constexpr (detail::Mixed<T, Index>) {
    return detail::Inside::wrap<detail::PlainOf<T>>(
        detail::gather(detail::elements_of(array), detail::position_of(index)));
  } else {
    const auto at = static_cast<std::size_t>(index);
    return at < static_cast<std::size_t>(std::size(array)) ? std::data(array)[at]
                                                           : std::numeric_limits<T>::quiet_NaN();
  }
}

/// `array[index] = value`. It is how the body of a `parallel_for` writes. Anywhere else, a traced
/// index is a guard. An index outside the array is an `Error`.
template <detail::NumberRange Range, detail::Whole Index, detail::Number Value>
CODEGRAPH_GUARDS void scatter(Range&& array, const Index& index, const Value& value) {
  using T = detail::ElementOf<Range>;
  const auto converted = static_cast<T>(value);
  const detail::Traced traced = detail::operand<detail::PlainOf<T>>(converted);
  if (const auto at =
          detail::scatter(detail::elements_of(array), detail::position_of(index), traced)) {
    std::data(array)[*at] = converted;
  }
}

/// Runs `body(i)` for each `i` from 0 to `iterations`. A body that takes an `Int` is traced once,
/// reads with `gather` and writes with `scatter`, and is refused with an `Error` if two iterations
/// can write one element. One that takes only an `int` is an ordinary loop.
template <class Body>
void parallel_for(std::integral auto iterations, Body body) {
  if constexpr (std::is_invocable_v<Body&, Int>) {
    detail::parallel_for(static_cast<std::int64_t>(iterations), [&](detail::Traced index) {
      body(detail::Inside::wrap<std::int32_t>(index));
    });
  } else {
    for (decltype(iterations) index = 0; index < iterations; ++index) body(index);
  }
}

}  // namespace codegraph
