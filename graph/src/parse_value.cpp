#include <charconv>
#include <cmath>
#include <limits>

#include <codegraph/ir/semantics.hpp>
#include <codegraph/ir/text.hpp>

namespace codegraph::detail {
namespace {

template <class T>
std::errc parse_all(std::string_view text, T& value) {
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  return stop == end ? error : std::errc::invalid_argument;
}

template <std::floating_point T>
std::optional<Bits> parse_as(std::string_view text) {
  T value = 0;
  const std::errc error = parse_all(text, value);
  if (error == std::errc()) return to_bits(value);
  // What is too small rounds to zero. What is too large is not taken for infinity.
  const auto wide = error == std::errc::result_out_of_range ? parse_widest(text) : std::nullopt;
  if (!wide || std::abs(*wide) > 1) return std::nullopt;
  return to_bits(static_cast<T>(*wide));
}

template <std::integral T>
std::optional<Bits> parse_as(std::string_view text) {
  if (T value = 0; parse_all(text, value) == std::errc()) return to_bits(value);
  const std::optional<long double> wide = parse_widest(text);
  if (!wide || *wide != std::trunc(*wide) || *wide < std::numeric_limits<T>::min() ||
      *wide > std::numeric_limits<T>::max())
    return std::nullopt;
  return to_bits(static_cast<T>(*wide));
}

std::optional<Bits> parse_truth(std::string_view text) {
  if (spells(text, "true") || spells(text, "yes")) return 1;
  if (spells(text, "false") || spells(text, "no")) return 0;
  const std::optional<Bits> number = parse_as<std::uint32_t>(text);
  return number <= 1U ? number : std::nullopt;
}

}  // namespace

std::optional<long double> parse_widest(std::string_view text) {
  // For this type, libstdc++ 12 reads on past the end until it meets a null character.
  const std::string ended(text);
  long double value = 0;
  return parse_all(ended, value) == std::errc() ? std::optional(value) : std::nullopt;
}

std::optional<Bits> parse_value(Type type, std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  switch (type) {
    case Type::float64:
      return parse_as<double>(text);
    case Type::float32:
      return parse_as<float>(text);
    case Type::int32:
      return parse_as<std::int32_t>(text);
    case Type::uint32:
      return parse_as<std::uint32_t>(text);
    case Type::int64:
      return parse_as<std::int64_t>(text);
    case Type::uint64:
      return parse_as<std::uint64_t>(text);
    default:
      return parse_truth(text);
  }
}

}  // namespace codegraph::detail
