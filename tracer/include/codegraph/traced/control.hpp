// Branches and loops that are recorded as such, so that every input takes the one trace.
#pragma once

#include <array>
#include <tuple>
#include <utility>

#include <codegraph/traced/operators.hpp>

namespace codegraph {
namespace detail {

/// What a branch gives, or a loop carries: a number, or a tuple, pair or array of such. `Lifted` is
/// the same with every number traced, and `count` is how many it has.
template <class T>
struct State {
  static_assert(Number<T>,
                "the function of a branch, a while_loop or a skeleton must return its results by "
                "value: numbers, or tuples, pairs or arrays of them");
};
template <Number T>
struct State<T> {
  using Lifted = TracedOf<PlainOf<T>>;
  static constexpr std::size_t count = 1;
};
template <class... T>
struct State<std::tuple<T...>> {
  using Lifted = std::tuple<typename State<std::remove_cvref_t<T>>::Lifted...>;
  static constexpr std::size_t count = (0 + ... + State<std::remove_cvref_t<T>>::count);
};
template <class A, class B>
struct State<std::pair<A, B>> {
  using Lifted = std::pair<typename State<A>::Lifted, typename State<B>::Lifted>;
  static constexpr std::size_t count = State<A>::count + State<B>::count;
};
template <class T, std::size_t size>
struct State<std::array<T, size>> {
  using Lifted = std::array<typename State<T>::Lifted, size>;
  static constexpr std::size_t count = size * State<T>::count;
};

template <class T>
using Lifted = typename State<std::remove_cvref_t<T>>::Lifted;

/// Calls `visit(a, b)` on each number of one state, and the one in its place in another.
template <class A, class B, class Visit>
void zip_states(A& a, const B& b, Visit&& visit) {
  if constexpr (Number<std::remove_const_t<A>>) {
    visit(a, b);
  } else {
    static_assert(std::tuple_size_v<A> == std::tuple_size_v<B>,
                  "the two have different numbers of results");
    [&]<std::size_t... at>(std::index_sequence<at...>) {
      (zip_states(std::get<at>(a), std::get<at>(b), visit), ...);
    }(std::make_index_sequence<std::tuple_size_v<A>>());
  }
}

template <class To, class From>
To state_as(const From& from) {
  To to{};
  zip_states(to, from,
             []<class T>(T& number, const auto& given) { number = static_cast<T>(given); });
  return to;
}

/// The type that holds both of two states' numbers, place by place.
template <class A, class B>
auto common_state(const A& a, const B& b) {
  if constexpr (Number<A>) {
    return select(true, a, b);
  } else if constexpr (requires { a.data(); }) {
    return std::array<decltype(common_state(a[0], std::get<0>(b))), std::tuple_size_v<A>>();
  } else if constexpr (requires { a.first; }) {
    return std::pair(common_state(a.first, std::get<0>(b)), common_state(a.second, std::get<1>(b)));
  } else {
    return [&]<std::size_t... at>(std::index_sequence<at...>) {
      return std::make_tuple(common_state(std::get<at>(a), std::get<at>(b))...);
    }(std::make_index_sequence<std::tuple_size_v<A>>());
  }
}

/// A traced state, as the recorder takes it.
template <class T>
class Variables {
 public:
  explicit Variables(const T& state = {}) { set(state); }

  void set(const T& state) {
    auto next = all.begin();
    zip_states(state, state, [&]<class N>(const N& number, const N&) {
      *next++ = {type_of<PlainOf<N>>, Inside::of(number)};
    });
  }

  T get() const {
    T state{};
    auto next = all.begin();
    zip_states(state, state, [&]<class N>(N& number, const N&) {
      number = Inside::wrap<PlainOf<N>>(next++->value);
    });
    return state;
  }

  std::array<Variable, State<T>::count> all;
};

/// Runs a body on the values in a tuple, and returns the next ones.
template <class Tuple, class Body>
Tuple take_trip(Body& body, const Tuple& values) {
  const auto next = std::apply(body, Tuple(values));
  if constexpr (std::tuple_size_v<Tuple> == 1) {
    return state_as<Tuple>(std::tie(next));
  } else {
    return state_as<Tuple>(next);
  }
}

template <class Tuple, class Condition, class Body>
CODEGRAPH_GUARDS Tuple run_loop(Condition& condition, Body& body, Tuple values) {
  auto goes_on = std::apply(condition, std::as_const(values));
  if constexpr (TracedNumber<decltype(goes_on)>) {
    Variables<Tuple> variables(values);
    const auto trip = [&] {
      const Tuple next = take_trip(body, variables.get());
      variables.set(next);
      return operand<bool>(std::apply(condition, next));
    };
    if (record_loop(operand<bool>(goes_on), variables.all, std::ref(trip))) return variables.get();
  }
  for (; goes_on; goes_on = std::apply(condition, std::as_const(values)))
    values = take_trip(body, values);
  return values;
}

}  // namespace detail

/// `condition ? if_true() : if_false()`, recorded with no guard. Unlike `select`, a kernel runs
/// only the side that an instance takes. Each side returns its results, and changes nothing else.
/// If one has a guard of its own, this is an ordinary `if`.
template <detail::Number Condition, std::invocable IfTrue, std::invocable IfFalse>
CODEGRAPH_GUARDS auto branch(const Condition& condition, IfTrue if_true, IfFalse if_false) {
  static_assert(detail::State<std::remove_cvref_t<decltype(if_true())>>::count > 0);
  using Common = decltype(detail::common_state(if_true(), if_false()));
  using Result =
      std::conditional_t<detail::TracedNumber<Condition>, detail::Lifted<Common>, Common>;
  if constexpr (detail::TracedNumber<Condition>) {
    detail::Variables<Result> results;
    const auto first = [&] { results.set(detail::state_as<Result>(if_true())); };
    const auto second = [&] { results.set(detail::state_as<Result>(if_false())); };
    if (detail::record_branch(detail::operand<bool>(condition), results.all, std::ref(first),
                              std::ref(second)))
      return results.get();
  }
  return condition ? detail::state_as<Result>(if_true()) : detail::state_as<Result>(if_false());
}

/// `while (condition(values...)) values = body(values...)`, recorded with no guard, for any number
/// of trips. It returns the last value, or a tuple of them. The body returns the next ones
/// likewise, and changes nothing else. If it has a guard of its own, this is an ordinary `while`.
///
/// Plain initial values become traced if another is, or if the condition is.
template <class Condition, class Body, class... Initial>
CODEGRAPH_GUARDS auto while_loop(Condition condition, Body body, const Initial&... initial) {
  using Given = std::tuple<Initial...>;
  constexpr bool is_traced = [] {
    if constexpr ((std::same_as<Initial, detail::Lifted<Initial>> || ...)) {
      return true;
    } else {
      return detail::TracedNumber<std::invoke_result_t<Condition&, const Initial&...>>;
    }
  }();
  using Values = std::conditional_t<is_traced, detail::Lifted<Given>, Given>;
  const Values last =
      detail::run_loop(condition, body, detail::state_as<Values>(std::tie(initial...)));
  if constexpr (sizeof...(Initial) == 1) {
    return std::get<0>(last);
  } else {
    return last;
  }
}

}  // namespace codegraph
