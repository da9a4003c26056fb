// What a call can take for an argument.
#pragma once

#include <cstddef>
#include <type_traits>

#include <codegraph/device_view.hpp>

namespace codegraph {
namespace detail {

class Container;

/// One argument of one call.
struct Passed {
  void* data = nullptr;                  ///< On the host.
  const DeviceMemory* memory = nullptr;  ///< Or else on a device.
  std::size_t size = 0;
  Bits scalar = 0;
  Type type = Type::float64;
  bool is_scalar = false;
  bool is_const = false;
  bool is_planar = false;
  const Container* container = nullptr;  ///< If set, `data` may not be current.
};

template <HostRange Range>
Passed pass(Range& range) {
  constexpr bool is_const = std::is_const_v<std::remove_pointer_t<decltype(std::data(range))>>;
  if constexpr (requires {
                  { range.passed(is_const) } -> std::same_as<Passed>;
                }) {
    return range.passed(is_const);
  } else {
    return {.data = const_cast<ElementOf<Range>*>(std::data(range)),
            .size = std::size(range),
            .type = type_of<ElementOf<Range>>,
            .is_const = is_const};
  }
}

template <class T>
Passed pass(const DeviceView<T>& view) {
  return {.memory = &view.memory(),
          .size = view.size(),
          .type = type_of<std::remove_const_t<T>>,
          .is_const = std::is_const_v<T>};
}

template <class T>
  requires std::is_arithmetic_v<T>
Passed pass(T scalar) {
  return {.size = 1,
          .scalar = to_bits(static_cast<ElementFor<T>>(scalar)),
          .type = type_of<ElementFor<T>>,
          .is_scalar = true};
}

inline Passed pass(const Passed& passed) { return passed; }

template <class T>
concept Passable = requires(T& value) { detail::pass(value); };

}  // namespace detail

/// Says of an array in a batch that it holds element 0 of every instance, then element 1 of every
/// instance, and so on. The array is borrowed.
template <detail::Passable Array>
detail::Passed planar(Array&& array) {
  detail::Passed passed = detail::pass(array);
  passed.is_planar = true;
  return passed;
}

}  // namespace codegraph
