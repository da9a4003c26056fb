#include <codegraph/ir/text.hpp>

#include <fmt/format.h>
#include <boost/locale/utf.hpp>

#include <array>

namespace codegraph::detail {

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string kept;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto* const start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    const bool is_character = utf::is_valid_codepoint(point) && (point | 1U) != 0xFFFF;
    if (is_character && point >= ' ' && (point < 0x7F || point > 0x9F)) {
      kept.append(start, next);
    } else {
      kept += '?';
      next = start + 1;
    }
  }
  return kept;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

std::string escape_xml(std::string_view text) {
  constexpr std::string_view special = "&<>\"";
  constexpr std::array<std::string_view, 4> entities{"&amp;", "&lt;", "&gt;", "&quot;"};
  std::string escaped;
  for (const char c : printable(text)) {
    const std::size_t which = special.find(c);
    escaped += which == std::string_view::npos ? std::string_view(&c, 1) : entities[which];
  }
  return escaped;
}

std::string counted(std::size_t count, std::string_view one, std::string_view plural) {
  return fmt::format("{} {}{}", count, one, count == 1 ? "" : plural);
}

}  // namespace codegraph::detail
