#include "fuzz/programs/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace fuzz {
namespace {

constexpr std::array word_names{
#define FUZZ_SPELL(name) std::string_view(#name),
    FUZZ_WORDS(FUZZ_SPELL)
#undef FUZZ_SPELL
};

std::string on_one_line(const Node& node) {
  if (node.word == Word::whole_) return fmt::to_string(node.whole);
  if (node.word == Word::real_) return fmt::format("{:#}", node.real);
  std::string text(name_of(node.word));
  for (const Node& part : node.parts) text += ' ' + on_one_line(part);
  return node.parts.empty() ? text : '(' + text + ')';
}

std::string indented(const Node& node, std::size_t indent) {
  std::string text = on_one_line(node);
  if (indent + text.size() <= 100 || node.parts.empty()) return text;
  text = fmt::format("({}", name_of(node.word));
  bool is_first_line = true;
  for (const Node& part : node.parts) {
    is_first_line = is_first_line && part.parts.empty();
    text += is_first_line ? " " : '\n' + std::string(indent + 2, ' ');
    text += indented(part, indent + 2);
  }
  return text + ')';
}

std::string_view take_token(std::string_view& text) {
  while (!text.empty() && std::string_view(" \n;").find(text.front()) != std::string_view::npos)
    text.remove_prefix(text.front() == ';' ? std::min(text.find('\n'), text.size()) : 1);
  if (text.empty()) throw Malformed("the text ends too soon");
  const std::string_view token =
      text.substr(0, std::max<std::size_t>(text.find_first_of("() \n"), 1));
  text.remove_prefix(token.size());
  return token;
}

Node atom(std::string_view token) {
  const auto* found = std::ranges::find(word_names, token);
  if (found != word_names.end()) return Word::whole_ + (found - word_names.begin());
  const auto reads = [&](auto& number) {
    return std::from_chars(token.begin(), token.end(), number).ptr == token.end();
  };
  if (std::int64_t whole = 0; reads(whole)) return whole;
  if (double real = 0; reads(real)) return real;
  throw Malformed(fmt::format("'{}' is no word or number", token));
}

Node take_node(std::string_view first, std::string_view& text) {
  if (first != "(") return atom(first);
  Node node = atom(take_token(text));
  for (std::string_view token; (token = take_token(text)) != ")";)
    node.parts.push_back(take_node(token, text));
  return node;
}

}  // namespace

Node::Node(cg::Type type) : word(Word::boolean_ + static_cast<std::size_t>(type)) {}

const Node& Node::operator[](std::size_t at) const {
  if (at >= parts.size()) throw Malformed(on_one_line(*this) + " has too few parts");
  return parts[at];
}

std::int64_t Node::as_whole() const {
  if (word != Word::whole_) throw Malformed(on_one_line(*this) + " is no whole number");
  return whole;
}

cg::Type Node::as_type() const {
  if (word < Word::boolean_ || word > Word::float64_)
    throw Malformed(on_one_line(*this) + " is no type");
  return static_cast<cg::Type>(static_cast<int>(word) - static_cast<int>(Word::boolean_));
}

const Node* Node::find(Word wanted) const {
  const auto found = std::ranges::find(parts, wanted, &Node::word);
  return found == parts.end() ? nullptr : &*found;
}

std::string_view name_of(Word word) { return word_names[static_cast<std::size_t>(word)]; }

std::string print(const Node& script) { return indented(script, 0) + '\n'; }

Node parse(std::string_view text) {
  const std::string_view first = take_token(text);
  return take_node(first, text);
}

}  // namespace fuzz
