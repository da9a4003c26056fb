// Functions that cannot be traced, and so stay on the host while kernels call them.
#pragma once

#include <array>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <codegraph/traced/control.hpp>

namespace codegraph {
namespace detail {

/// A function's results as a state, which may be empty.
template <class Result>
using ResultState = std::conditional_t<std::is_void_v<Result>, std::tuple<>, Result>;

template <class T>
std::vector<Type> types_in() {
  std::vector<Type> types;
  const T state{};
  zip_states(state, state,
             [&]<class N>(const N&, const N&) { types.push_back(type_of<PlainOf<N>>); });
  return types;
}

/// One request's value, from an array for each of its numbers.
template <class T>
T read_row(const void* const* columns, std::size_t row) {
  T state{};
  zip_states(state, state, [&]<class N>(N& number, const N&) {
    number = static_cast<N>(static_cast<const PlainOf<N>*>(*columns++)[row]);
  });
  return state;
}

template <class T>
void write_row(void* const* columns, std::size_t row, const T& state) {
  zip_states(state, state, [&]<class N>(const N& number, const N&) {
    static_cast<PlainOf<N>*>(*columns++)[row] = number;
  });
}

/// A batch's values of one argument. It takes its columns, and copies them unless there is one.
template <class T>
class BatchArgument {
 public:
  BatchArgument(const void* const*& columns, std::size_t count) {
    if constexpr (Element<T>) {
      values_ = {static_cast<const T*>(*columns), count};
    } else {
      for (std::size_t row = 0; row < count; ++row) values_.push_back(read_row<T>(columns, row));
    }
    columns += State<T>::count;
  }

  std::span<const T> span() const { return values_; }

 private:
  std::conditional_t<Element<T>, std::span<const T>, std::vector<T>> values_;
};

}  // namespace detail

template <class Signature>
class HostFunction;

/// Each argument, and the result, is a number, or a tuple, pair or array of such. There may be no
/// result. Numbers convert as they would for a plain function.
template <class Result, class... Arguments>
class HostFunction<Result(Arguments...)> : public AnyHostFunction {
  using Given = std::tuple<std::remove_cvref_t<Arguments>...>;
  using Results = detail::ResultState<Result>;

 public:
  /// On any traced value it gives traced values. On plain numbers it is the plain function; in a
  /// trace the host still calls it on every run, and what it gave is guarded.
  template <class... Values>
    requires(sizeof...(Values) == sizeof...(Arguments))
  CODEGRAPH_GUARDS auto operator()(const Values&... values) const {
    if constexpr ((std::same_as<Values, detail::Lifted<Values>> || ...)) {
      return traced(values...);
    } else if constexpr (std::is_void_v<Result>) {
      traced(values...);
    } else {
      detail::Variables<detail::Lifted<Results>> results(traced(values...));
      for (const auto& [type, value] : results.all) detail::guard(type, value);
      std::array<const void*, detail::State<Results>::count> columns{};
      for (std::size_t at = 0; at < columns.size(); ++at) columns[at] = &results.all[at].value.bits;
      return detail::read_row<Result>(columns.data(), 0);
    }
  }

  /// Gives traced values, even for plain arguments or for none.
  template <class... Values>
    requires(sizeof...(Values) == sizeof...(Arguments))
  auto traced(const Values&... values) const {
    const detail::Variables<detail::Lifted<Given>> given(
        detail::state_as<detail::Lifted<Given>>(std::tie(values...)));
    detail::Variables<detail::Lifted<Results>> results;
    detail::call_host(*this, given.all, results.all);
    if constexpr (!std::is_void_v<Result>) return results.get();
  }

  /// For the library's own use: see `host_function` and `batched_host_function`.
  template <class F>
  static HostFunction one_by_one(std::string name, F function, const HostOptions& options) {
    const auto serve = [](F& f, std::size_t count, const void* const* given,
                          [[maybe_unused]] void* const* results) {
      for (std::size_t row = 0; row < count; ++row) {
        if constexpr (std::is_void_v<Result>) {
          std::apply(f, detail::read_row<Given>(given, row));
        } else {
          detail::write_row<Result>(results, row,
                                    std::apply(f, detail::read_row<Given>(given, row)));
        }
      }
    };
    return {std::move(name), std::move(function), serve, options, false};
  }

  template <class F>
  static HostFunction in_batches(std::string name, F function, const HostOptions& options) {
    const auto serve = [](F& f, std::size_t count, [[maybe_unused]] const void* const* given,
                          [[maybe_unused]] void* const* results) {
      const std::tuple<detail::BatchArgument<std::remove_cvref_t<Arguments>>...> arguments{
          detail::BatchArgument<std::remove_cvref_t<Arguments>>(given, count)...};
      const auto call = [&](auto... last) {
        std::apply([&](const auto&... each) { f(each.span()..., last...); }, arguments);
      };
      if constexpr (std::is_void_v<Result>) {
        call();
      } else if constexpr (Element<Result>) {
        call(std::span(static_cast<Result*>(*results), count));
      } else {
        std::vector<Result> rows(count);
        call(std::span(rows));
        for (std::size_t row = 0; row < count; ++row) detail::write_row(results, row, rows[row]);
      }
    };
    return {std::move(name), std::move(function), serve, options, true};
  }

 private:
  template <class F, class Serve>
  HostFunction(std::string name, F function, Serve serve, const HostOptions& options,
               bool takes_batches)
      : AnyHostFunction(
            {std::move(name), detail::types_in<Given>(), detail::types_in<Results>(),
             options.has_state},
            [kept = std::make_shared<F>(std::move(function)), serve](auto... batch) {
              serve(*kept, batch...);
            },
            options, takes_batches) {}
};

/// A function for traced code to call, which answers one request at a time:
/// `host_function<double(double)>("find", find)`. A saved graph knows it by its name. What it
/// refers to must outlive every graph and function that calls it.
template <class Signature, class F>
HostFunction<Signature> host_function(std::string name, F function,
                                      const HostOptions& options = {}) {
  return HostFunction<Signature>::one_by_one(std::move(name), std::move(function), options);
}

/// The same from a function that answers many. It takes a `std::span` of constant values for each
/// argument and then, if there is a result, a `std::span` to fill.
template <class Signature, class F>
HostFunction<Signature> batched_host_function(std::string name, F function,
                                              const HostOptions& options = {}) {
  return HostFunction<Signature>::in_batches(std::move(name), std::move(function), options);
}

}  // namespace codegraph
