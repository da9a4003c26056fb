// A diagram is what DOT and GraphML have in common: nodes and edges, with text for attributes.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <codegraph/ir/graph_data.hpp>

namespace codegraph::detail {

/// The attributes that mean something. The rest, such as a layout's, are passed over.
enum class Key : std::uint8_t {
  op,
  constant,
  type,
  element,
  label,
  output,
  role,
  length,
  step,
  entry,
  cause,
  location,
  method,
  arg,
  safeguarded
};

inline constexpr std::array<std::string_view, 15> key_names{
    "op",   "const", "type",  "element",  "label",  "output", "role",       "length",
    "step", "entry", "cause", "location", "method", "arg",    "safeguarded"};

std::optional<Key> find_key(std::string_view name);

/// Each is the number of one of a diagram's texts. 0 is the empty text, which is as good as none.
class Attributes {
 public:
  std::uint32_t& operator[](Key key) { return texts_[static_cast<std::size_t>(key)]; }
  std::uint32_t operator[](Key key) const { return texts_[static_cast<std::size_t>(key)]; }

  /// Takes those that `other` has.
  void update(const Attributes& other);

 private:
  std::array<std::uint32_t, key_names.size()> texts_{};
};

[[noreturn]] void refuse_line(std::size_t line, std::string_view fault);

class Diagram {
 public:
  struct Node {
    std::uint32_t id;    ///< A text.
    std::uint32_t line;  ///< Where it is declared, or else first mentioned.
    Attributes attributes;
  };

  struct Edge {
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t line;
    Attributes attributes;
  };

  /// The node with this id, and whether it is new.
  std::pair<std::uint32_t, bool> mention(std::string_view id, std::uint32_t line);

  /// Keeps an attribute's value, less any spaces or second pair of quotes around it.
  std::uint32_t add_value(std::string_view value);

  std::string_view text(std::uint32_t number) const {
    return {characters_.data() + starts_[number], characters_.data() + starts_[number + 1]};
  }
  std::string_view id(std::uint32_t node) const { return text(nodes[node].id); }
  std::string_view get(std::uint32_t node, Key key) const {
    return text(nodes[node].attributes[key]);
  }

  /// An attribute that is a value of some type. Throws `Error` if it is there and is not.
  std::optional<Bits> get(std::uint32_t node, Key key, Type type) const;

  /// "line 3: node 'y'"
  std::string describe(std::uint32_t node) const;
  [[noreturn]] void refuse(std::uint32_t node, std::string_view fault) const;

  Attributes attributes;
  LargeArray<Node> nodes;  ///< In the order of the file.
  LargeArray<Edge> edges;

 private:
  /// Of an open hash table of the nodes by id, which is at most half full. A map of strings would
  /// take a third of the time of loading a large file.
  struct Slot {
    std::uint32_t hash = 0;  ///< Odd, unless the slot is free.
    std::uint32_t node = 0;
  };

  std::uint32_t add_text(std::string_view text);
  void grow_slots();

  Bytes characters_;
  std::vector<std::size_t> starts_{0, 0};
  LargeArray<Slot> slots_{16, Slot()};
};

GraphData import_graph(const Diagram& diagram);

/// Writes a diagram as it is told of it: the graph's attributes first, and a node before its edges.
class DiagramWriter {
 public:
  using Settings = std::span<const std::pair<Key, std::string>>;

  DiagramWriter() = default;
  DiagramWriter(const DiagramWriter&) = delete;
  DiagramWriter& operator=(const DiagramWriter&) = delete;
  virtual ~DiagramWriter() = default;

  virtual void graph(Settings settings) = 0;
  virtual void node(std::string_view id, Settings settings) = 0;
  virtual void edge(std::string_view from, std::string_view to, int arg) = 0;
};

void export_graph(const GraphData& graph, std::span<const std::string> locations,
                  DiagramWriter& out);

}  // namespace codegraph::detail
