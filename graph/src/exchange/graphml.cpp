// GraphML, as a diagram.
#include <expat.h>
#include <fmt/format.h>

#include <exception>
#include <map>
#include <memory>

#include <codegraph/error.hpp>
#include <codegraph/ir/exchange.hpp>
#include <codegraph/ir/text.hpp>

#include "exchange/diagram.hpp"

namespace codegraph::detail {
namespace {

class XmlAttributes {
 public:
  explicit XmlAttributes(const XML_Char** pairs) : pairs_(pairs) {}

  template <class Visit>
  void for_each(Visit visit) const {
    for (const XML_Char** pair = pairs_; *pair != nullptr; pair += 2) visit(pair[0], pair[1]);
  }

  /// Empty if there is none.
  std::string_view operator[](std::string_view name) const {
    std::string_view found;
    for_each([&](std::string_view key, const XML_Char* value) {
      if (key == name) found = value;
    });
    return found;
  }

 private:
  const XML_Char** pairs_;
};

class GraphmlParser {
 public:
  GraphmlParser() : parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const XML_Char* name, const XML_Char** pairs) {
          guarded(self, [&](GraphmlParser& that) { that.open(name, XmlAttributes(pairs)); });
        },
        [](void* self, const XML_Char* /*name*/) {
          guarded(self, [](GraphmlParser& that) { that.close(); });
        });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const XML_Char* text, int length) {
      guarded(self, [&](GraphmlParser& that) {
        if (that.key_) that.value_.append(text, static_cast<std::size_t>(length));
      });
    });
  }

  Diagram parse(std::string_view file) && {
    constexpr std::size_t piece = std::size_t{1} << 24U;
    for (bool is_last = false; !is_last; file.remove_prefix(std::min(piece, file.size()))) {
      is_last = file.size() <= piece;
      const std::span<const char> next = std::span(file).first(std::min(piece, file.size()));
      if (XML_Parse(parser_.get(), next.data(), static_cast<int>(next.size()), is_last ? 1 : 0) ==
          XML_STATUS_OK)
        continue;
      if (failure_) std::rethrow_exception(failure_);
      refuse(fmt::format("it is not well-formed XML: {}",
                         XML_ErrorString(XML_GetErrorCode(parser_.get()))));
    }
    if (graphs_ == 0) throw Error("it has no <graph>");
    for (std::uint32_t node = 0; node < diagram_.nodes.size(); ++node) {
      if (!is_declared_[node]) diagram_.refuse(node, "is the end of an edge, but has no <node>");
    }
    return std::move(diagram_);
  }

 private:
  enum class Tag : std::uint8_t { other, root, key, key_default, graph, node, edge, data };

  struct Open {
    Tag tag;
    std::uint32_t number = 0;  ///< Of a node or an edge. Of a graph, whether it is directed.
  };

  /// An exception must not pass through the parser, which is C.
  template <class Handle>
  static void guarded(void* self, Handle handle) {
    GraphmlParser& that = *static_cast<GraphmlParser*>(self);
    try {
      if (!that.failure_) handle(that);
    } catch (...) {
      that.failure_ = std::current_exception();
      XML_StopParser(that.parser_.get(), XML_FALSE);
    }
  }

  std::uint32_t line() const {
    return static_cast<std::uint32_t>(XML_GetCurrentLineNumber(parser_.get()));
  }

  [[noreturn]] void refuse(std::string_view fault) const { refuse_line(line(), fault); }

  void open(std::string_view name, XmlAttributes given) {
    name.remove_prefix(name.find(':') + 1);
    if (open_.empty() && name != "graphml")
      refuse(fmt::format("it begins with the element {}, and so is not GraphML", quote(name)));
    open_.push_back(open_.empty() ? Open{Tag::root} : open_child(open_.back(), name, given));
  }

  Open open_child(Open parent, std::string_view name, XmlAttributes given) {
    const bool is_of_diagram =
        parent.tag == Tag::graph || parent.tag == Tag::node || parent.tag == Tag::edge;
    if (name == "data" && is_of_diagram) {
      const auto declared = keys_.find(given["key"]);
      key_ = declared != keys_.end() ? declared->second : find_key(given["key"]);
      return {Tag::data};
    }
    if (parent.tag == Tag::graph && name == "node") return open_node(given);
    if (parent.tag == Tag::graph && name == "edge") return open_edge(given, parent.number != 0);
    if (parent.tag == Tag::graph && name == "hyperedge") refuse("a hyperedge has no meaning here");
    if (name == "graph" && (parent.tag == Tag::root || is_of_diagram)) {
      if (graphs_++ > 0) refuse("it has a second graph, or one within another");
      diagram_.attributes = defaults_[Tag::graph];
      return {Tag::graph, given["edgedefault"] != "undirected" ? 1U : 0U};
    }
    if (parent.tag == Tag::root && name == "key") {
      const std::string_view meaning = given["attr.name"];
      declared_ = keys_[std::string(given["id"])] =
          find_key(meaning.empty() ? given["id"] : meaning);
      domain_ = given["for"];
      return {Tag::key};
    }
    if (parent.tag != Tag::key || name != "default") return {Tag::other};
    key_ = declared_;
    return {Tag::key_default};
  }

  std::uint32_t mention(XmlAttributes given, std::string_view attribute) {
    const std::string_view id = given[attribute];
    if (id.empty()) refuse(fmt::format("an element has no '{}'", attribute));
    const auto [node, is_new] = diagram_.mention(id, line());
    if (is_new) is_declared_.push_back(false);
    return node;
  }

  /// Some writers put data in XML's own attributes.
  Attributes attributes_of(Tag tag, XmlAttributes given) {
    Attributes attributes = defaults_[tag];
    given.for_each([&](std::string_view name, std::string_view value) {
      if (const std::optional<Key> key = find_key(name))
        attributes[*key] = diagram_.add_value(value);
    });
    return attributes;
  }

  Open open_node(XmlAttributes given) {
    const std::uint32_t node = mention(given, "id");
    diagram_.nodes[node].line = line();
    if (is_declared_[node]) diagram_.refuse(node, "is declared twice");
    is_declared_[node] = true;
    diagram_.nodes[node].attributes = attributes_of(Tag::node, given);
    return {Tag::node, node};
  }

  Open open_edge(XmlAttributes given, bool is_directed) {
    if (parse_value(Type::boolean, given["directed"]).value_or(is_directed) == 0)
      refuse("an edge is undirected: give the graph edgedefault=\"directed\"");
    diagram_.edges.push_back({mention(given, "source"), mention(given, "target"), line(),
                              attributes_of(Tag::edge, given)});
    return {Tag::edge, static_cast<std::uint32_t>(diagram_.edges.size() - 1)};
  }

  void close() {
    const Tag tag = open_.back().tag;
    open_.pop_back();
    if (!key_ || tag == Tag::other) return;
    const std::uint32_t value = diagram_.add_value(std::exchange(value_, {}));
    const Key key = *key_;
    key_.reset();
    if (tag == Tag::data) {
      attributes_of(open_.back())[key] = value;
      return;
    }
    for (const auto& [owner, name] :
         {std::pair{Tag::graph, "graph"}, {Tag::node, "node"}, {Tag::edge, "edge"}}) {
      if (domain_ == name || domain_ == "all" || domain_.empty()) defaults_[owner][key] = value;
    }
  }

  Attributes& attributes_of(Open owner) {
    if (owner.tag == Tag::node) return diagram_.nodes[owner.number].attributes;
    return owner.tag == Tag::edge ? diagram_.edges[owner.number].attributes : diagram_.attributes;
  }

  std::unique_ptr<std::remove_pointer_t<XML_Parser>, void (*)(XML_Parser)> parser_;
  std::exception_ptr failure_;
  Diagram diagram_;
  std::vector<bool> is_declared_;
  std::vector<Open> open_;
  int graphs_ = 0;

  std::map<std::string, std::optional<Key>, std::less<>> keys_;  ///< By their ids.
  std::map<Tag, Attributes> defaults_;
  std::optional<Key> declared_;  ///< By the last <key>, for `domain_`.
  std::string domain_;

  std::optional<Key> key_;  ///< Whose value is being read.
  std::string value_;
};

class GraphmlWriter : public DiagramWriter {
 public:
  void graph(Settings settings) override {
    text_ =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n";
    for (std::size_t at = 0; at < key_names.size(); ++at) {
      const auto key = static_cast<Key>(at);
      if (key == Key::method) continue;
      const std::string_view owner = key == Key::safeguarded ? "graph" : "node";
      add("  <key id=\"{0}\" for=\"{1}\" attr.name=\"{0}\" attr.type=\"{2}\"/>\n", key_names[at],
          key == Key::arg ? "edge" : owner, type_of_key(key));
    }
    text_ += "  <graph edgedefault=\"directed\">";
    add_data(settings);
    text_ += '\n';
  }

  void node(std::string_view id, Settings settings) override {
    add("    <node id=\"{}\">", escape_xml(id));
    add_data(settings);
    text_ += "</node>\n";
  }

  void edge(std::string_view from, std::string_view to, int arg) override {
    add("    <edge source=\"{}\" target=\"{}\"><data key=\"arg\">{}</data></edge>\n",
        escape_xml(from), escape_xml(to), arg);
  }

  std::string take() && { return std::move(text_ += "  </graph>\n</graphml>\n"); }

 private:
  /// A constant is a string, since a double does not hold every int64.
  static std::string_view type_of_key(Key key) {
    if (key == Key::output || key == Key::safeguarded) return "boolean";
    const bool counts =
        key == Key::arg || key == Key::length || key == Key::step || key == Key::entry;
    return counts ? "int" : "string";
  }

  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
  }

  void add_data(Settings settings) {
    for (const auto& [key, value] : settings)
      add("<data key=\"{}\">{}</data>", key_names[static_cast<std::size_t>(key)],
          escape_xml(value));
  }

  std::string text_;
};

}  // namespace

GraphData import_graphml(std::string_view file) {
  return import_graph(GraphmlParser().parse(file));
}

std::string export_graphml(const GraphData& graph, std::span<const std::string> locations) {
  GraphmlWriter out;
  export_graph(graph, locations, out);
  return std::move(out).take();
}

}  // namespace codegraph::detail
