// The types of what a skeleton's functions return: a number, or a tuple, pair or array of them.
#pragma once

#include <codegraph/skeletons/arguments.hpp>

namespace codegraph::detail {

template <class T>
inline constexpr std::size_t members_of = State<std::remove_cvref_t<T>>::count;

/// The same with every number plain.
template <class T>
auto plain_term(const T& term) {
  if constexpr (Number<T>) {
    return PlainOf<T>();
  } else if constexpr (requires { term.data(); }) {
    return std::array<decltype(plain_term(term[0])), std::tuple_size_v<T>>();
  } else if constexpr (requires { term.first; }) {
    return std::pair(plain_term(term.first), plain_term(term.second));
  } else {
    return std::apply([](const auto&... each) { return std::make_tuple(plain_term(each)...); },
                      term);
  }
}

/// A term of the same kind as `T`, with members of these plain types.
template <class T, class First, class... Others>
auto term_like() {
  if constexpr (Number<T>) {
    return TracedOf<First>();
  } else if constexpr (requires(T term) { term.data(); } && (std::same_as<First, Others> && ...)) {
    return std::array<TracedOf<First>, 1 + sizeof...(Others)>();
  } else if constexpr (requires(T term) { term.first; }) {
    return std::pair<TracedOf<First>, TracedOf<Others>...>();
  } else {
    return std::tuple<TracedOf<First>, TracedOf<Others>...>();
  }
}

/// Calls `visit(member)` on each.
template <class Total, class Visit>
void for_members(Total& term, Visit visit) {
  zip_states(term, std::as_const(term), [&](auto& member, const auto&) { visit(member); });
}

/// Kernels combine no truth values, so those travel as integers.
template <class Member>
using CarriedAs = std::conditional_t<Truth<Member>, std::int32_t, PlainOf<Member>>;

template <class Total>
Total take_term(BodyCursor& cursor) {
  Total term{};
  for_members(term, [&]<class Member>(Member& member) {
    member = static_cast<Member>(Inside::wrap<CarriedAs<Member>>(cursor.take().front()));
  });
  return term;
}

template <class Total>
void give_term(BodyCursor& cursor, const Total& term) {
  for_members(term, [&]<class Member>(const Member& member) {
    cursor.take().front() = operand<CarriedAs<Member>>(member);
  });
}

/// The function of a skeleton that has no map: one array's element, or a tuple of several's.
struct Unchanged {
  template <class... T>
  auto operator()(const T&... elements) const {
    if constexpr (sizeof...(T) == 1) {
      return (elements, ...);
    } else {
      return std::tuple(elements...);
    }
  }
};

/// The type that holds a map's results, an initial value if there is one, and what those combine
/// to.
template <class Mapped, class Combine, class Start, class... Extras>
auto widest_term() {
  const auto with_start = [] {
    if constexpr (std::is_void_v<Start>) {
      return Lifted<Mapped>();
    } else {
      return Lifted<decltype(common_state(Lifted<Mapped>(), Start()))>();
    }
  };
  using Total = decltype(with_start());
  static_assert(std::is_invocable_v<const Combine&, Total&, Total&, Extras&...>,
                "the function that combines must take two terms, as generic or traced parameters");
  using Combined = std::invoke_result_t<const Combine&, Total&, Total&, Extras&...>;
  return Lifted<decltype(common_state(Total(), std::remove_cvref_t<Combined>()))>();
}

}  // namespace codegraph::detail
