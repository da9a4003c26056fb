#pragma once

#include <array>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <utility>

#include <codegraph/error.hpp>
#include <codegraph/graph.hpp>
#include <codegraph/trace_options.hpp>
#include <codegraph/traced.hpp>

namespace codegraph {
namespace detail {

/// A contiguous range of numbers in the host's memory.
template <class Range>
concept HostRange = requires(Range& range) {
  std::size(range);
  requires Element<ElementOf<Range>>;
};

/// An argument, and the values to trace it with.
struct Example {
  Argument argument;
  const void* elements = nullptr;
  Bits scalar = 0;
};

/// An `Example` that knows what the body is to be given for it.
template <Element T, Role role>
struct Declared : Example {
  static auto view(std::span<Traced> values) {
    auto* first = reinterpret_cast<TracedOf<T>*>(values.data());
    if constexpr (role == Role::scalar) {
      return *first;
    } else if constexpr (role == Role::out || role == Role::inout) {
      return std::span<TracedOf<T>>(first, values.size());
    } else {
      return std::span<const TracedOf<T>>(first, values.size());
    }
  }
};

template <class T>
concept Declaration = std::derived_from<T, Example>;

template <Role role, HostRange Range>
Declared<ElementOf<Range>, role> declare(std::string name, const Range& range) {
  return {{{std::move(name), role, type_of<ElementOf<Range>>, std::size(range)}, std::data(range)}};
}

/// A body, called with the traced elements of each argument.
using ErasedBody = std::function<void(std::span<const std::span<Traced>>)>;

template <Declaration... Declarations, class Body>
ErasedBody erase_body(Body body) {
  return [kept = std::move(body)](std::span<const std::span<Traced>> values) mutable {
    [&]<std::size_t... at>(std::index_sequence<at...>) {
      // Named, so that a body may take its arguments by reference.
      [&](auto... views) { kept(views...); }(Declarations::view(values[at])...);
    }(std::index_sequence_for<Declarations...>());
  };
}

Graph trace(const TraceOptions& options, const ErasedBody& body,
            std::span<const Example* const> examples);

}  // namespace detail

/// An array that the body reads. The range is borrowed: its type, size and contents are the example
/// to trace with. The body gets a `std::span` of constant traced values.
template <detail::HostRange Range>
auto in(std::string name, const Range& range) {
  return detail::declare<Role::in>(std::move(name), range);
}

/// An array that the body writes. Elements that it does not write keep their contents, and reading
/// one before writing it is an error.
template <detail::HostRange Range>
auto out(std::string name, const Range& range) {
  return detail::declare<Role::out>(std::move(name), range);
}

/// An array that the body reads and writes.
template <detail::HostRange Range>
auto inout(std::string name, const Range& range) {
  return detail::declare<Role::inout>(std::move(name), range);
}

/// An array that all instances of a batch share, and that may change between calls.
template <detail::HostRange Range>
auto param(std::string name, const Range& range) {
  return detail::declare<Role::param>(std::move(name), range);
}

/// A number that all instances of a batch share, and that may change between calls. The body gets
/// a traced scalar.
template <class T>
  requires std::is_arithmetic_v<T>
auto param(std::string name, T scalar) {
  using Plain = detail::ElementFor<T>;
  return detail::Declared<Plain, Role::scalar>{{{std::move(name), Role::scalar, type_of<Plain>, 1},
                                                nullptr,
                                                detail::to_bits(static_cast<Plain>(scalar))}};
}

/// Runs the body once on traced values, and returns what it did. It does not write to the examples.
template <class Body, detail::Declaration... Declarations>
Graph trace(const TraceOptions& options, Body&& body, const Declarations&... arguments) {
  const std::array<const detail::Example*, sizeof...(arguments)> examples{&arguments...};
  return detail::trace(options, detail::erase_body<Declarations...>(std::ref(body)), examples);
}

/// The same, with default options.
template <class Body, detail::Declaration... Declarations>
  requires(!std::same_as<std::remove_cvref_t<Body>, TraceOptions>)
Graph trace(Body&& body, const Declarations&... arguments) {
  return codegraph::trace(TraceOptions(), body, arguments...);
}

}  // namespace codegraph
