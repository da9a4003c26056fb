#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace codegraph {

/// The type of a value, or of an array's elements.
enum class Type : std::uint8_t { boolean, int32, uint32, int64, uint64, float32, float64 };

/// The name that reports and errors use: "float64".
std::string_view name_of(Type type);

/// The bytes that one element takes in an array.
constexpr std::size_t size_of(Type type) {
  if (type == Type::boolean) return 1;
  return type == Type::int32 || type == Type::uint32 || type == Type::float32 ? 4 : 8;
}

/// A C++ type that has a `Type`.
template <class T>
concept Element = std::same_as<T, bool> || std::same_as<T, float> || std::same_as<T, double> ||
                  (std::integral<T> && (sizeof(T) == 4 || sizeof(T) == 8));

/// The `Type` of a C++ type.
template <Element T>
inline constexpr Type type_of = [] {
  if (std::same_as<T, bool>) return Type::boolean;
  if (std::floating_point<T>) return sizeof(T) == 4 ? Type::float32 : Type::float64;
  if (std::is_signed_v<T>) return sizeof(T) == 4 ? Type::int32 : Type::int64;
  return sizeof(T) == 4 ? Type::uint32 : Type::uint64;
}();

namespace detail {

inline constexpr std::size_t type_count = 7;

constexpr bool is_real(Type type) { return type == Type::float32 || type == Type::float64; }
constexpr bool is_integer(Type type) { return type != Type::boolean && !is_real(type); }
constexpr bool is_signed_integer(Type type) { return type == Type::int32 || type == Type::int64; }

/// A value of any `Type`: its representation, extended with zeros.
using Bits = std::uint64_t;

template <Element T>
constexpr Bits to_bits(T value) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<Bits>(value);
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<std::uint32_t>(value);
  } else {
    return value ? 1 : 0;
  }
}

template <Element T>
constexpr T from_bits(Bits bits) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(bits);
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(static_cast<std::uint32_t>(bits));
  } else {
    return bits != 0;
  }
}

/// The `Element` that stands for a plain number: short integers widen, `long double` narrows.
template <class T>
using ElementFor =
    std::conditional_t<Element<T>, T, std::conditional_t<std::integral<T>, int, double>>;

}  // namespace detail
}  // namespace codegraph
