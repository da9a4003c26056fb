// The DOT language of Graphviz, as a diagram.
#include <fmt/format.h>

#include <codegraph/ir/exchange.hpp>
#include <codegraph/ir/text.hpp>

#include "exchange/diagram.hpp"

namespace codegraph::detail {
namespace {

constexpr bool is_in_dot_name(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

class DotScanner {
 public:
  enum class Kind : std::uint8_t { name, string, symbol, end };

  explicit DotScanner(std::string_view source) : rest_(source) { advance(); }

  std::uint32_t line() const { return line_; }
  bool is_end() const { return kind_ == Kind::end; }
  bool is(std::string_view symbol) const { return kind_ == Kind::symbol && text_ == symbol; }
  bool is_keyword(std::string_view word) const {
    return kind_ == Kind::name && spells(text_, word);
  }
  bool is_id() const { return kind_ == Kind::name || kind_ == Kind::string; }

  bool accept(std::string_view symbol) { return is(symbol) && advance(); }
  bool accept_keyword(std::string_view word) { return is_keyword(word) && advance(); }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) refuse_token(quote(symbol));
  }

  std::string take_id(std::string_view what) {
    if (!is_id()) refuse_token(what);
    std::string id = std::move(text_);
    advance();
    return id;
  }

  [[noreturn]] void refuse_token(std::string_view wanted) const {
    const bool needs_quotes = kind_ == Kind::symbol && text_.find_first_of("{}[];,=") != 0;
    refuse_line(line_, fmt::format("expected {}, but found {}{}", wanted,
                                   is_end() ? "the end of the file" : quote(text_),
                                   needs_quotes ? ", which DOT allows only in double quotes" : ""));
  }

 private:
  bool advance() {
    skip_blanks();
    line_ = next_line_;
    text_.clear();
    kind_ = Kind::string;
    if (rest_.empty()) {
      kind_ = Kind::end;
    } else if (rest_.front() == '"') {
      scan_strings();
    } else if (rest_.front() == '<') {
      scan_html();
    } else if (const std::size_t length = length_of_name(); length > 0) {
      kind_ = Kind::name;
      text_ = take(length);
    } else {
      kind_ = Kind::symbol;
      text_ = take(rest_.starts_with("->") || rest_.starts_with("--") ? 2 : 1);
    }
    return true;
  }

  /// A line ends at a line feed, or at a carriage return that none follows.
  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    for (std::size_t at = 0; at < taken.size(); ++at) {
      if (taken[at] == '\n' || (taken[at] == '\r' && rest_.substr(at + 1, 1) != "\n")) ++next_line_;
    }
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (is_space(rest_.front())) {
        take(1);
      } else if (rest_.starts_with('#') || rest_.starts_with("//")) {
        take(rest_.find_first_of("\r\n"));
      } else if (rest_.starts_with("/*")) {
        const std::size_t end = rest_.find("*/", 2);
        if (end == std::string_view::npos) refuse_line(next_line_, "a comment is never closed");
        take(end + 2);
      } else {
        return;
      }
    }
  }

  /// Graphviz would split `1e-3` in two, but pydot writes it so, and means a number.
  std::size_t length_of_name() const {
    const std::size_t sign = rest_.starts_with('-') ? 1 : 0;
    const bool is_number = sign < rest_.size() && (is_digit(rest_[sign]) || rest_[sign] == '.');
    std::size_t end = sign;
    for (; end < rest_.size(); ++end) {
      const char c = rest_[end];
      const bool is_sign_of_exponent = is_number && (c == '-' || c == '+') &&
                                       lower_case(rest_[end - 1]) == 'e' &&
                                       end + 1 < rest_.size() && is_digit(rest_[end + 1]);
      const bool is_point = is_number && c == '.';
      if (!is_in_dot_name(c) && !is_point && !is_sign_of_exponent) break;
    }
    return end > sign ? end : 0;
  }

  /// A `+` joins two.
  void scan_strings() {
    while (true) {
      scan_string();
      skip_blanks();
      if (!rest_.starts_with('+')) return;
      take(1);
      skip_blanks();
      if (!rest_.starts_with('"')) refuse_line(next_line_, "no string follows a '+'");
    }
  }

  void scan_string() {
    take(1);
    while (true) {
      text_ += take(rest_.find_first_of("\"\\"));
      if (rest_.empty()) refuse_line(line_, "a string is never closed");
      if (rest_.starts_with('"')) break;
      const std::string_view escape = take(rest_.starts_with("\\\r\n") ? 3 : 2);
      if (escape == "\\\"") {
        text_ += '"';
      } else if (!escape.ends_with('\n') && !escape.ends_with('\r')) {
        text_ += escape;
      }
    }
    take(1);
  }

  void scan_html() {
    std::size_t end = 1;
    for (int depth = 1; depth > 0; ++end) {
      if (end == rest_.size()) refuse_line(line_, "a '<' is never closed");
      depth += static_cast<int>(rest_[end] == '<') - static_cast<int>(rest_[end] == '>');
    }
    text_ = take(end).substr(1, end - 2);
  }

  std::string_view rest_;
  std::uint32_t next_line_ = 1;
  std::uint32_t line_ = 1;
  Kind kind_ = Kind::end;
  std::string text_;
};

class DotParser {
 public:
  explicit DotParser(std::string_view source) : in_(source), most_edges_(source.size() + 1000) {}

  Diagram parse() && {
    is_strict_ = in_.accept_keyword("strict");
    if (in_.is_keyword("graph"))
      refuse_line(in_.line(), "the graph is undirected: begin with 'digraph', and use '->'");
    if (!in_.accept_keyword("digraph")) in_.refuse_token("'digraph'");
    if (in_.is_id()) in_.take_id("a name");
    parse_body({});
    in_.accept(";");
    if (!in_.is_end()) in_.refuse_token("the end of the file, after its one graph");
    return std::move(diagram_);
  }

 private:
  using Nodes = std::vector<std::uint32_t>;

  /// What `node [...]` and `edge [...]` have set. It applies to those that are new from there on.
  struct Scope {
    Attributes node;
    Attributes edge;
    int depth = 0;
  };

  /// Returns the nodes of a subgraph.
  Nodes parse_body(Scope scope) {
    constexpr int deepest = 100;
    if (scope.depth > deepest)
      refuse_line(in_.line(), fmt::format("subgraphs nest more than {} deep", deepest));
    Nodes members;
    in_.expect("{");
    while (!in_.accept("}")) {
      if (!in_.accept(";")) parse_statement(scope, members);
      if (scope.depth == 0) members.clear();
    }
    std::ranges::sort(members);
    members.erase(std::ranges::unique(members).begin(), members.end());
    return members;
  }

  void parse_statement(Scope& scope, Nodes& members) {
    Attributes of_graph;
    if (in_.accept_keyword("node")) {
      scope.node.update(parse_attributes());
    } else if (in_.accept_keyword("edge")) {
      scope.edge.update(parse_attributes());
    } else if (in_.accept_keyword("graph")) {
      of_graph = parse_attributes();
    } else if (is_at_subgraph()) {
      parse_edges(parse_end(scope), scope, members);
    } else {
      const std::uint32_t line = in_.line();
      const std::string id = in_.take_id("a node, an attribute or '}'");
      if (in_.is("=")) {
        parse_value_of(id, of_graph);
      } else {
        parse_edges(parse_nodes(id, line, scope), scope, members);
      }
    }
    if (scope.depth == 0) diagram_.attributes.update(of_graph);
  }

  bool is_at_subgraph() const { return in_.is("{") || in_.is_keyword("subgraph"); }

  /// One end of some edges.
  Nodes parse_end(const Scope& scope) {
    if (!is_at_subgraph()) {
      const std::uint32_t line = in_.line();
      return parse_nodes(in_.take_id("a node"), line, scope);
    }
    if (in_.accept_keyword("subgraph") && in_.is_id()) in_.take_id("a name");
    return parse_body({scope.node, scope.edge, scope.depth + 1});
  }

  Nodes parse_nodes(std::string id, std::uint32_t line, const Scope& scope) {
    Nodes nodes;
    while (true) {
      const auto [node, is_new] = diagram_.mention(id, line);
      if (is_new) diagram_.nodes[node].attributes = scope.node;
      nodes.push_back(node);
      while (in_.accept(":")) in_.take_id("a port");
      if (!in_.accept(",")) return nodes;
      id = in_.take_id("a node");
    }
  }

  /// With no arrow, the statement is of the nodes themselves.
  void parse_edges(Nodes first, const Scope& scope, Nodes& members) {
    const std::uint32_t line = in_.line();
    std::vector<Nodes> ends{std::move(first)};
    while (in_.accept("->")) ends.push_back(parse_end(scope));
    if (in_.is("--")) refuse_line(in_.line(), "an edge is undirected: use '->'");
    const bool has_attributes = in_.is("[");
    const Attributes given = parse_attributes();
    for (const Nodes& end : ends) members.insert(members.end(), end.begin(), end.end());
    if (ends.size() == 1 && has_attributes) {
      for (const std::uint32_t node : ends.front()) {
        diagram_.nodes[node].attributes.update(given);
        diagram_.nodes[node].line = line;
      }
    }
    for (std::size_t at = 1; at < ends.size(); ++at) {
      for (const std::uint32_t from : ends[at - 1]) {
        for (const std::uint32_t to : ends[at])
          add_edge({from, to, line, scope.edge}).attributes.update(given);
      }
    }
  }

  /// A strict graph has at most one from each node to each other.
  Diagram::Edge& add_edge(const Diagram::Edge& edge) {
    if (most_edges_-- == 0) refuse_line(edge.line, "subgraphs make more edges than it has bytes");
    std::size_t number = diagram_.edges.size();
    if (is_strict_)
      number = edges_.try_emplace(Bits{edge.from} << 32U | edge.to, number).first->second;
    if (number == diagram_.edges.size()) diagram_.edges.push_back(edge);
    return diagram_.edges[number];
  }

  Attributes parse_attributes() {
    Attributes attributes;
    while (in_.accept("[")) {
      while (!in_.accept("]")) {
        const std::string name = in_.take_id("an attribute or ']'");
        if (!name.empty() && is_digit(name.front()) && in_.is("]"))
          refuse_line(in_.line(), "an element's name needs double quotes, as in \"x[3]\"");
        parse_value_of(name, attributes);
        if (!in_.accept(",")) in_.accept(";");
      }
    }
    return attributes;
  }

  void parse_value_of(std::string_view name, Attributes& attributes) {
    const std::string value = in_.accept("=") ? in_.take_id("a value") : "true";
    if (const std::optional<Key> key = find_key(name)) attributes[*key] = diagram_.add_value(value);
  }

  DotScanner in_;
  Diagram diagram_;
  bool is_strict_ = false;
  std::size_t most_edges_;
  std::unordered_map<Bits, std::size_t> edges_;  ///< Of a strict graph, by their ends.
};

class DotWriter : public DiagramWriter {
 public:
  void graph(Settings settings) override {
    text_ = "digraph codegraph {\n";
    if (!settings.empty()) finish("graph", settings);
  }

  void node(std::string_view id, Settings settings) override { finish(spell(id), settings); }

  void edge(std::string_view from, std::string_view to, int arg) override {
    fmt::format_to(std::back_inserter(text_), "  {} -> {} [arg={}];\n", spell(from), spell(to),
                   arg);
  }

  std::string take() && { return std::move(text_ += "}\n"); }

 private:
  static std::string spell(std::string_view text) {
    std::string spelling = "\"";
    for (const char c : text) spelling += c == '"' ? "\\\"" : std::string_view(&c, 1);
    return spelling += '"';
  }

  void finish(std::string_view subject, Settings settings) {
    text_.append("  ").append(subject);
    for (const auto& [key, value] : settings) {
      text_ += &key == &settings.front().first ? " [" : ", ";
      text_.append(key_names[static_cast<std::size_t>(key)]).append("=").append(spell(value));
    }
    text_ += settings.empty() ? ";\n" : "];\n";
  }

  std::string text_;
};

}  // namespace

GraphData import_dot(std::string_view utf8) { return import_graph(DotParser(utf8).parse()); }

std::string export_dot(const GraphData& graph, std::span<const std::string> locations) {
  DotWriter out;
  export_graph(graph, locations, out);
  return std::move(out).take();
}

}  // namespace codegraph::detail
