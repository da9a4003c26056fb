// Users' functions that are made of others.
#pragma once

#include <codegraph/skeletons/terms.hpp>

namespace codegraph {
namespace detail {

/// A tuple of some of another's elements.
template <std::size_t first, std::size_t count, class Tuple>
auto slice(const Tuple& tuple) {
  return [&]<std::size_t... at>(std::index_sequence<at...>) {
    return std::tuple<std::tuple_element_t<first + at, Tuple>...>(std::get<first + at>(tuple)...);
  }(std::make_index_sequence<count>());
}

template <std::size_t first, class Tuple>
auto slice_from(const Tuple& tuple) {
  return slice<first, std::tuple_size_v<Tuple> - first>(tuple);
}

/// Whether a function takes the elements of a tuple, and what it then returns.
template <class F, class Tuple>
struct Applied;
template <class F, class... T>
struct Applied<F, std::tuple<T...>> : std::invoke_result<const F&, T&...> {
  static constexpr bool is_valid = std::is_invocable_v<const F&, T&...>;
};

template <class F, class Tuple>
using ResultOf = std::remove_cvref_t<typename Applied<F, Tuple>::type>;

/// A function's results, as the arguments of another.
template <class Result>
auto as_arguments(const Result& result) {
  const auto lifted = state_as<Lifted<Result>>(result);
  if constexpr (Number<Result>) {
    return std::tuple(lifted);
  } else {
    return std::tuple_cat(lifted);
  }
}

/// The first takes as many of the arguments as it can. The second takes its results, and the rest.
template <class First, class Second>
class Composed {
  /// What the second is given, or void.
  template <std::size_t taken, class Tuple>
  static auto pass_on(const First& first, const Tuple& arguments) {
    if constexpr (Applied<First, decltype(slice<0, taken>(arguments))>::is_valid) {
      auto own = slice<0, taken>(arguments);
      return std::tuple_cat(as_arguments(std::apply(first, own)), slice_from<taken>(arguments));
    } else if constexpr (taken > 0) {
      return pass_on<taken - 1>(first, arguments);
    }
  }

  template <class... T>
  using PassedOn = decltype(pass_on<sizeof...(T)>(std::declval<const First&>(),
                                                  std::declval<std::tuple<T...>>()));

 public:
  Composed(First first, Second second) : first_(std::move(first)), second_(std::move(second)) {}

  template <class... T>
    requires(!std::is_void_v<PassedOn<T...>> && Applied<Second, PassedOn<T...>>::is_valid)
  auto operator()(const T&... arguments) const {
    auto passed = pass_on<sizeof...(T)>(first_, std::tuple<T...>(arguments...));
    return ResultOf<Second, decltype(passed)>(std::apply(second_, passed));
  }

 private:
  First first_;
  Second second_;
};

template <class General, class Special>
class WithVariant {
 public:
  WithVariant(General general, std::string backend, Special special)
      : general_(std::move(general)), backend_(std::move(backend)), special_(std::move(special)) {
    check_variant_name(backend_);
  }

  template <class... T>
    requires std::is_invocable_v<const General&, T&...>
  auto operator()(T... arguments) const {
    using Result = Lifted<std::invoke_result_t<const General&, T&...>>;
    return is_tracing_for(backend_) ? state_as<Result>(special_(arguments...))
                                    : state_as<Result>(general_(arguments...));
  }

 private:
  General general_;
  std::string backend_;
  Special special_;
};

}  // namespace detail

/// A function for a skeleton that is `special` on one back end, such as "cuda" or "opencl:1", and
/// `general` on the others. It returns the types that `general` does.
template <class General, class Special>
auto with_variant(General general, std::string backend, Special special) {
  return detail::WithVariant<General, Special>(std::move(general), std::move(backend),
                                               std::move(special));
}

}  // namespace codegraph
