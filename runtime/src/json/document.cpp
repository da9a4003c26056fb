#include "json/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include <codegraph/error.hpp>
#include <codegraph/ir/text.hpp>

namespace codegraph::detail {
namespace {

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// With no `indent`, it is all on one line.
std::string print_value(const Json& value, std::optional<std::size_t> indent) {
  constexpr std::size_t widest = 100;
  if (!value.is_structured()) return dump(value);
  if (indent) {
    std::string line = print_value(value, std::nullopt);
    if (*indent > 0 && *indent + line.size() <= widest) return line;
  }
  const std::optional<std::size_t> inner = indent ? std::optional(*indent + 2) : std::nullopt;
  const auto line_break = [](std::optional<std::size_t> spaces) {
    return spaces ? '\n' + std::string(*spaces, ' ') : "";
  };
  std::string text(1, value.is_object() ? '{' : '[');
  for (const auto& item : value.items()) {
    if (text.size() > 1) text += indent ? "," : ", ";
    text += line_break(inner);
    if (value.is_object()) text += dump(item.key()) + ": ";
    text += print_value(item.value(), inner);
  }
  return text + line_break(indent) + (value.is_object() ? '}' : ']');
}

}  // namespace

void Node::refuse(std::string_view fault) const {
  throw Error(fmt::format("{} {}", place_.empty() ? "it" : place_, fault));
}

void Node::allow_only(std::span<const std::string_view> names) const {
  if (!value_->is_object()) refuse("must be an object");
  for (const auto& item : value_->items()) {
    if (std::ranges::count(names, item.key()) == 0)
      refuse(fmt::format("has {}, which is none of {}", quote(item.key()), fmt::join(names, ", ")));
  }
}

std::optional<Node> Node::find(std::string_view name) const {
  if (!value_->is_object()) refuse("must be an object");
  const auto found = value_->find(std::string(name));
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return Node(*found, fmt::format("{}{}{}", place_, place_.empty() ? "" : ".", name));
}

Node Node::operator[](std::string_view name) const {
  std::optional<Node> found = find(name);
  if (!found) refuse(fmt::format("has no '{}'", name));
  return std::move(*found);
}

std::vector<Node> Node::elements() const {
  if (!value_->is_array()) refuse("must be a list");
  std::vector<Node> all;
  for (const Json& element : *value_)
    all.emplace_back(element, fmt::format("{}[{}]", place_, all.size()));
  return all;
}

std::string Node::text() const {
  if (!is_text()) refuse("must be text");
  return value_->get<std::string>();
}

bool Node::truth() const {
  if (!value_->is_boolean()) refuse("must be true or false");
  return value_->get<bool>();
}

double Node::number() const {
  constexpr double largest = 1e20;
  if (!value_->is_number() || value_->get<double>() < 0 || value_->get<double>() > largest)
    refuse(fmt::format("must be a number from 0 to {}", largest));
  return value_->get<double>();
}

std::uint64_t Node::whole(std::uint64_t least, std::uint64_t most) const {
  // People write 1e6.
  const double real = value_->is_number_float() ? value_->get<double>() : -1;
  const bool is_whole =
      value_->is_number_unsigned() || (real >= 0 && real < 0x1p63 && real == std::floor(real));
  if (!is_whole || value_->get<std::uint64_t>() < least || value_->get<std::uint64_t>() > most)
    refuse(fmt::format("is {}, but must be a whole number from {} to {}", quote(dump(*value_)),
                       least, most));
  return value_->get<std::uint64_t>();
}

Json parse_document(std::string_view text, std::string_view format, int version) {
  constexpr int deepest = 32;
  constexpr int most_objects = 20'000;  // The parser looks over all of a list after each.
  int objects = 0;
  std::vector<std::set<std::string>> names;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > deepest) throw Error(fmt::format("it is nested more than {} deep", deepest));
    if (event == Json::parse_event_t::object_start && ++objects > most_objects)
      throw Error(fmt::format("it has more than {} objects", most_objects));
    if (event == Json::parse_event_t::object_start) names.emplace_back();
    if (event == Json::parse_event_t::object_end) names.pop_back();
    if (event == Json::parse_event_t::key && !names.back().insert(value.get<std::string>()).second)
      throw Error(fmt::format("an object has {} twice", quote(value.get<std::string>())));
    return true;
  };
  Json document;
  try {
    document = Json::parse(text, check, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error(
        fmt::format("it is not JSON: {:.300}", printable(message.substr(message.find(' ') + 1))));
  }
  const Node root(document, "");
  const std::string found = root["format"].text();
  if (found != format) root.refuse(fmt::format("is a {}, and not a '{}'", quote(found), format));
  if (const auto written = root["version"].whole(1, 1'000'000);
      std::cmp_greater(written, version)) {
    root.refuse(fmt::format("is of version {}, from a later codegraph: this one reads up to {}",
                            written, version));
  }
  return document;
}

std::string print_document(const Json& document) { return print_value(document, 0) + '\n'; }

}  // namespace codegraph::detail
