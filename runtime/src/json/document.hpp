// Reading JSON that people may have edited.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace codegraph::detail {

using Json = nlohmann::ordered_json;

/// A value, and where it is in its document. Whatever is wrong with it is an `Error` that says so.
class Node {
 public:
  Node(const Json& value, std::string place) : value_(&value), place_(std::move(place)) {}

  [[noreturn]] void refuse(std::string_view fault) const;

  /// Of an object. A name that is not among these is taken for a slip.
  void allow_only(std::span<const std::string_view> names) const;
  void allow_only(std::initializer_list<std::string_view> names) const {
    allow_only({names.begin(), names.size()});
  }
  Node operator[](std::string_view name) const;

  /// Nothing, if it is missing or null.
  std::optional<Node> find(std::string_view name) const;

  std::vector<Node> elements() const;
  bool is_text() const { return value_->is_string(); }
  std::string text() const;
  bool truth() const;

  /// None is negative.
  double number() const;
  std::uint64_t whole(std::uint64_t least, std::uint64_t most) const;

 private:
  const Json* value_;
  std::string place_;
};

/// Checks that it is of this format, and not from a later version.
Json parse_document(std::string_view text, std::string_view format, int version);

/// Indented, with whatever fits on a line left on one.
std::string print_document(const Json& document);

}  // namespace codegraph::detail
