// A reduction inside another skeleton's function: a loop, from left to right.
#pragma once

#include <codegraph/skeletons/functions.hpp>

namespace codegraph::detail {

template <class T>
constexpr bool is_open_array = false;
template <class T>
constexpr bool is_open_array<Array<T>> = true;

template <class... T>
concept Nested = (is_open_array<std::remove_cvref_t<T>> || ...);

template <class T>
constexpr bool is_initial = false;
template <class T>
constexpr bool is_initial<Initial<T>> = true;

/// Throws `Error` unless arrays with these last indices can be reduced together.
void check_nested(std::int32_t last, std::int32_t other_last, bool has_initial);

template <class T>
auto nested_element(const T& argument, [[maybe_unused]] Int index) {
  if constexpr (is_open_array<T>) {
    return argument.unchecked(index);
  } else if constexpr (Number<T>) {
    return static_cast<Lifted<T>>(argument);
  } else {
    return argument;
  }
}

/// `start` is an `Initial`, or else nothing.
template <class F, class Combine, class... Arguments, class... Start>
auto fold_nested(const F& map, const Combine& combine, const std::tuple<Arguments...>& arguments,
                 const Start&... start) {
  constexpr bool has_initial = sizeof...(Start) > 0;
  std::optional<Int> common;
  Bool agree = true;
  const auto compare = [&]<class T>(const T& argument) {
    if constexpr (is_open_array<T>) {
      if (common) agree &= argument.last() == *common;
      check_nested(peek(common.value_or(argument.last())), peek(argument.last()), has_initial);
      common = common.value_or(argument.last());
    }
  };
  std::apply([&](const auto&... each) { (compare(each), ...); }, arguments);
  const Int last = common.value_or(-1);

  const auto mapped = [&](Int index) {
    auto elements = std::apply(
        [&](const auto&... each) { return std::tuple(nested_element(each, index)...); }, arguments);
    return std::apply(map, elements);
  };
  using Starts = std::tuple<decltype(plain_term(start.value))..., void>;
  using Total =
      decltype(widest_term<decltype(mapped(0)), Combine, std::tuple_element_t<0, Starts>>());
  Total total{};
  if constexpr (has_initial) {
    total = state_as<Total>(start.value...);
  } else {
    total = state_as<Total>(mapped(0));
  }
  total =
      std::get<1>(while_loop([&](Int index, const Total&) { return index <= last; },
                             [&](Int index, Total so_far) {
                               auto next = state_as<Total>(mapped(index));
                               return std::tuple(index + 1, state_as<Total>(combine(so_far, next)));
                             },
                             Int(has_initial ? 0 : 1), total));
  // A kernel that is given arrays of different sizes then leaves the point to the host, to throw.
  for_members(total, [&]<class Member>(Member& member) {
    member = Inside::wrap<PlainOf<Member>>(
        require(type_of<PlainOf<Member>>, Inside::of(member), Inside::of(agree)));
  });
  return total;
}

}  // namespace codegraph::detail
