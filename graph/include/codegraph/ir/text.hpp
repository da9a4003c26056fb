// Text from users' files, read the same way in every locale.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace codegraph::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\177'; }
constexpr char lower_case(char c) { return is_letter(c) ? static_cast<char>(c | 0x20) : c; }

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_case(c);
  return lower;
}

/// `lower` is in lower case.
constexpr bool spells(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, [](char a, char b) { return lower_case(a) == b; });
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Valid UTF-8 on one line: any other byte becomes a question mark.
std::string printable(std::string_view text);

/// The same for a message: in quotes, and cut short if it is long.
std::string quote(std::string_view text);

/// The same as the content of an XML element or attribute.
std::string escape_xml(std::string_view text);

/// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view one, std::string_view plural = "s");

}  // namespace codegraph::detail
