#include "fuzz/parsers/code_shape.hpp"

#include <codegraph/ir/text.hpp>

namespace fuzz {
namespace {

using namespace codegraph::detail;

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

/// Lines are joined before anything else is read, and a trigraph may do it.
std::string join_lines(std::string_view source) {
  std::string joined;
  for (const char c : source) {
    joined += c == '\r' ? '\n' : c;
    if (joined.ends_with("?\?/")) joined.replace(joined.size() - 3, 3, "\\");
    if (joined.back() != '\n') continue;
    const std::size_t last = joined.find_last_not_of(" \t", joined.size() - 2);
    if (joined.size() > 1 && last != std::string::npos && joined[last] == '\\') joined.resize(last);
  }
  return joined;
}

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

/// Of a string or a character, which a line's end cuts short.
std::size_t length_of_quoted(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n')
    at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

/// Its length, and its mark or else 0.
std::pair<std::size_t, char> first_token(std::string_view text) {
  if (text.starts_with("//")) return {length_through(text, "\n", 2), 0};
  if (text.starts_with("/*")) return {length_through(text, "*/", 2), 0};
  if (text.starts_with("R\"")) {
    const std::string tag(text.substr(2, text.find('(') - 2));
    return {length_through(text, ')' + tag + '"', 2), '"'};
  }
  if (text[0] == '"' || text[0] == '\'') return {length_of_quoted(text), text[0]};
  if (is_in_word(text[0])) return {std::ranges::find_if_not(text, is_in_word) - text.begin(), 'w'};
  return {1, is_space(text[0]) ? 0 : text[0]};
}

}  // namespace

std::string shape_of(std::string_view source) {
  const std::string joined = join_lines(source);
  std::string shape;
  for (std::string_view rest = joined; !rest.empty();) {
    const auto [length, mark] = first_token(rest);
    if (mark == '"' && shape.ends_with("\",")) shape.pop_back();
    if (mark != 0 && (mark != '"' || !shape.ends_with('"'))) shape += mark;
    rest.remove_prefix(length);
  }
  return shape;
}

}  // namespace fuzz
