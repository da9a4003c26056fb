// From a graph to a diagram that imports as the same graph, but for the order of its arguments.
#include <fmt/format.h>

#include <set>
#include <unordered_set>

#include <codegraph/error.hpp>
#include <codegraph/ir/text.hpp>

#include "exchange/diagram.hpp"

namespace codegraph::detail {
namespace {

using Settings = std::vector<std::pair<Key, std::string>>;

/// DOT has no way to write a backslash before a quote.
std::string portable(std::string_view text) {
  std::string kept = printable(trim(text));
  std::ranges::replace(kept, '\\', '/');
  return kept;
}

void check_names(std::span<const Argument> arguments) {
  std::set<std::string_view> names;
  for (const Argument& argument : arguments) {
    const std::string& name = argument.name;
    if (name.empty() || portable(name) != name || name.starts_with('"') || name.starts_with('%'))
      throw Error(fmt::format("the format cannot hold the argument name {}", quote(name)));
    if (!names.insert(name).second)
      throw Error(fmt::format("two arguments have the name {}", quote(name)));
  }
}

class Exporter {
 public:
  Exporter(const GraphData& graph, DiagramWriter& out)
      : graph_(graph),
        out_(out),
        elements_of_nodes_(graph.size(), Ref()),
        is_written_(graph.first_element.back()),
        sizes_(graph.arguments.size()) {}

  void write(std::span<const std::string> locations) {
    check_names(graph_.arguments);
    out_.graph(graph_.is_safeguarded ? Settings{{Key::safeguarded, "true"}} : Settings());
    for_each_output([&](Ref element, Ref value) {
      has_outputs_ = true;
      if (value.is_node() && elements_of_nodes_[value.index()].is_none())
        elements_of_nodes_[value.index()] = element;
    });
    for (std::uint32_t node = 0; node < graph_.size(); ++node) write_node(node);
    for_each_output([&](Ref element, Ref value) {
      if (!value.is_node() || elements_of_nodes_[value.index()] != element)
        write_copy(element, value);
    });
    for (std::size_t at = 0; at < graph_.arguments.size(); ++at) declare(at);
    write_tables(locations);
  }

 private:
  template <class Visit>
  void for_each_output(Visit visit) const {
    for (std::size_t at = 0; at < graph_.outputs.size(); ++at) {
      for (std::size_t element = 0; element < graph_.outputs[at].size(); ++element) {
        const Ref value = graph_.outputs[at][element];
        if (!value.is_none()) visit(graph_.input(at, element), value);
      }
    }
  }

  const Argument& argument_of(Ref element) const {
    return graph_.arguments[graph_.argument_of(element)];
  }

  std::string name_of_element(Ref element) {
    const std::size_t at = graph_.argument_of(element);
    const std::size_t index = element.index() - graph_.first_element[at];
    const Argument& argument = graph_.arguments[at];
    sizes_[at] = std::max(sizes_[at], index + 1);
    return argument.role == Role::scalar ? argument.name
                                         : fmt::format("{}[{}]", argument.name, index);
  }

  /// An element's name is its node's id, unless another node could have that id too.
  std::string id_of_element(Ref element, bool is_output) {
    const Argument& argument = argument_of(element);
    const bool is_safe = argument.role == Role::scalar
                             ? std::ranges::all_of(argument.name, is_letter)
                             : !is_output || argument.role == Role::out;
    return is_safe ? name_of_element(element) : fmt::format("e{}", element.index());
  }

  std::string id_of_node(std::uint32_t node) {
    const Ref element = elements_of_nodes_[node];
    return element.is_none() ? fmt::format("n{}", node) : id_of_element(element, true);
  }

  static void add_role_and_type(const Argument& argument, Settings& settings) {
    if (argument.role != Role::in) settings.emplace_back(Key::role, name_of(argument.role));
    if (argument.type != Type::float64) settings.emplace_back(Key::type, name_of(argument.type));
  }

  void write_element(Ref element, bool is_output, Settings settings) {
    const std::string id = id_of_element(element, is_output);
    if (std::string name = name_of_element(element); name != id)
      settings.emplace_back(Key::element, std::move(name));
    if (is_output) settings.emplace_back(Key::output, "true");
    add_role_and_type(argument_of(element), settings);
    out_.node(id, settings);
  }

  /// Writes a source when it is first used, and returns an operand's id.
  std::string mention(Ref ref, Type type) {
    if (ref.is_node()) return id_of_node(ref.index());
    if (ref.kind() == Ref::Kind::input) {
      if (!is_written_[ref.index()]) write_element(ref, false, {});
      is_written_[ref.index()] = true;
      return id_of_element(ref, false);
    }
    std::string id = fmt::format("c{}_{}", ref.index(), name_of(type));
    if (constants_.insert(id).second) {
      Settings settings = settings_of(type, graph_.constants[ref.index()]);
      settings.emplace_back(Key::label, settings.front().second);
      out_.node(id, settings);
    }
    return id;
  }

  static Settings settings_of(Type type, Bits constant) {
    return {{Key::constant, format_value(type, constant)}, {Key::type, std::string(name_of(type))}};
  }

  void write_node(std::uint32_t node) {
    const Operation operation = graph_.operations[node];
    std::array<std::string, 3> operands;
    for (int at = 0; at < arity(operation); ++at)
      operands[at] = mention(graph_.operands[node][at], operation.operand(at));

    const Op op = operation.op();
    const std::string name(info(op).name);
    const Ref element = elements_of_nodes_[node];
    Settings settings{{Key::op, name}, {Key::step, fmt::to_string(node)}};
    const bool needs_type =
        op == Op::convert || op == Op::recast || op == Op::look_up || op == Op::instance;
    if (needs_type && (element.is_none() || operation.result() == Type::float64))
      settings.emplace_back(Key::type, name_of(operation.result()));
    if (element.is_none()) {
      settings.emplace_back(Key::label, name);
      if (!has_outputs_) settings.emplace_back(Key::output, "false");
      out_.node(id_of_node(node), settings);
    } else {
      write_element(element, true, std::move(settings));
    }
    for (int at = 0; at < arity(operation); ++at) out_.edge(operands[at], id_of_node(node), at);
  }

  void write_copy(Ref element, Ref value) {
    const std::string from = mention(value, argument_of(element).type);
    write_element(element, true, {{Key::op, "copy"}});
    out_.edge(from, id_of_element(element, true), 0);
  }

  /// If its elements so far do not say how long it is.
  void declare(std::size_t at) {
    const Argument& argument = graph_.arguments[at];
    if (argument.role == Role::scalar) mention(graph_.input(at, 0), argument.type);
    if (sizes_[at] == argument.size && argument.size > 0) return;
    Settings settings{{Key::length, fmt::to_string(argument.size)}};
    add_role_and_type(argument, settings);
    out_.node(argument.name + "[]", settings);
  }

  void write_tables(std::span<const std::string> locations) {
    for (std::size_t at = 0; at < graph_.sites.size(); ++at) {
      out_.node(fmt::format("site{}", at),
                Settings{{Key::entry, fmt::to_string(at)},
                         {Key::cause, std::string(name_of(graph_.sites[at].cause))},
                         {Key::location, portable(locations[at])}});
    }
    for (std::size_t number = 0; number < type_count; ++number) {
      const auto type = static_cast<Type>(number);
      for (std::size_t at = 0; at < graph_.tables.of(type).size(); ++at) {
        Settings settings = settings_of(type, graph_.tables.of(type)[at]);
        settings.emplace_back(Key::entry, fmt::to_string(at));
        out_.node(fmt::format("t{}_{}", at, name_of(type)), settings);
      }
    }
  }

  const GraphData& graph_;
  DiagramWriter& out_;
  bool has_outputs_ = false;
  LargeArray<Ref> elements_of_nodes_;  ///< The first output that each is, if any.
  std::vector<bool> is_written_;       ///< Whether each input has its node.
  std::unordered_set<std::string> constants_;
  std::vector<std::size_t> sizes_;  ///< That each argument's nodes so far imply.
};

}  // namespace

void export_graph(const GraphData& graph, std::span<const std::string> locations,
                  DiagramWriter& out) {
  if (!graph.functions.empty())
    throw Error("DOT and GraphML have no place for a call of the host: use .cgraph");
  Exporter(graph, out).write(locations);
}

}  // namespace codegraph::detail
