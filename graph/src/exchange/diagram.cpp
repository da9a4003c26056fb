#include "exchange/diagram.hpp"

#include <fmt/format.h>

#include <codegraph/error.hpp>
#include <codegraph/ir/text.hpp>

namespace codegraph::detail {

std::optional<Key> find_key(std::string_view name) {
  for (std::size_t at = 0; at < key_names.size(); ++at) {
    if (spells(name, key_names[at])) return static_cast<Key>(at);
  }
  // Other tools write this one. pydot cannot, and so codegraph does not.
  return spells(name, "name") ? std::optional(Key::element) : std::nullopt;
}

void Attributes::update(const Attributes& other) {
  for (std::size_t at = 0; at < texts_.size(); ++at) {
    if (other.texts_[at] != 0) texts_[at] = other.texts_[at];
  }
}

void refuse_line(std::size_t line, std::string_view fault) {
  throw Error(fmt::format("line {}: {}", line, fault));
}

std::pair<std::uint32_t, bool> Diagram::mention(std::string_view id, std::uint32_t line) {
  if (2 * nodes.size() >= slots_.size()) grow_slots();
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(id)) | 1U;
  for (std::size_t at = hash / 2;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.hash == hash && this->id(slot.node) == id) return {slot.node, false};
    if (slot.hash != 0) continue;
    slot = {hash, static_cast<std::uint32_t>(nodes.size())};
    nodes.push_back({add_text(id), line, {}});
    return {slot.node, true};
  }
}

void Diagram::grow_slots() {
  const LargeArray<Slot> old = std::exchange(slots_, {2 * slots_.size(), Slot()});
  const std::size_t last = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.hash == 0) continue;
    std::size_t at = slot.hash / 2;
    while (slots_[at & last].hash != 0) ++at;
    slots_[at & last] = slot;
  }
}

/// networkx keeps the quotes of a value that it read from DOT.
std::uint32_t Diagram::add_value(std::string_view value) {
  const std::string_view bare = trim(value);
  const bool is_quoted = bare.size() >= 2 && bare.starts_with('"') && bare.ends_with('"');
  return add_text(is_quoted ? bare.substr(1, bare.size() - 2) : bare);
}

std::uint32_t Diagram::add_text(std::string_view text) {
  if (starts_.size() >= Ref::limit) GraphData::refuse_more("nodes and attributes");
  characters_.append(text);
  starts_.push_back(characters_.size());
  return static_cast<std::uint32_t>(starts_.size() - 2);
}

std::optional<Bits> Diagram::get(std::uint32_t node, Key key, Type type) const {
  const std::string_view given = get(node, key);
  if (given.empty()) return std::nullopt;
  const std::optional<Bits> value = parse_value(type, given);
  if (!value) {
    refuse(node, fmt::format("has {}={}, which is no {}", key_names[static_cast<std::size_t>(key)],
                             quote(given), name_of(type)));
  }
  return value;
}

std::string Diagram::describe(std::uint32_t node) const {
  return fmt::format("line {}: node {}", nodes[node].line, quote(id(node)));
}

void Diagram::refuse(std::uint32_t node, std::string_view fault) const {
  throw Error(fmt::format("{} {}", describe(node), fault));
}

}  // namespace codegraph::detail
