// From a diagram to a graph: each node's type, and the conversions that C++ would make.
#include <fmt/format.h>

#include <map>

#include <codegraph/error.hpp>

#include "exchange/import_arguments.hpp"

namespace codegraph::detail {
namespace {

/// `Type` is in the order of C++'s usual conversions, which also promote a bool.
Type common_type(std::optional<Type> a, Type b) { return std::max(a.value_or(b), b); }

/// Whether that operand has the operation's own type, and not a fixed one.
bool has_free_type(Op op, int position) {
  return Operation(op, Type::float64).operand(position) == Type::float64;
}

class Importer {
 public:
  explicit Importer(const Diagram& diagram)
      : diagram_(diagram),
        wiring_(diagram),
        default_type_(read_default_type()),
        imported_(find_arguments(diagram, wiring_, default_type_)),
        values_(diagram.nodes.size()) {}

  GraphData import() && {
    graph_.is_safeguarded =
        parse_value(Type::boolean, diagram_.text(diagram_.attributes[Key::safeguarded])) == 1U;
    for (const Argument& argument : imported_.arguments) graph_.add_argument(argument);
    add_constants();

    std::vector<Wiring::Source> sources(values_.size());
    for (const auto [node, argument, element] : imported_.inputs) {
      values_[node] = {graph_.input(argument, element), graph_.arguments[argument].type};
      sources[node] = {argument, values_[node].ref.index()};
    }
    std::vector<std::uint32_t> outputs;
    outputs.reserve(imported_.outputs.size());
    for (const ImportedArguments::Place& output : imported_.outputs) outputs.push_back(output.node);
    for (const std::uint32_t node : wiring_.schedule(sources, outputs)) add_operation(node);
    add_outputs();
    verify(graph_, [&](std::size_t node) { return diagram_.describe(origins_[node]); });
    return std::move(graph_);
  }

 private:
  /// A constant has no operand until it is used, and no type unless it says one.
  struct Typed {
    Ref ref;
    std::optional<Type> type;
  };

  Type read_default_type() const {
    const std::string_view word = diagram_.text(diagram_.attributes[Key::type]);
    const std::optional<Type> type = word.empty() ? Type::float64 : find_type(word);
    if (!type) throw Error("the graph has the unknown type " + quote(word));
    return *type;
  }

  std::optional<Type> said_type(std::uint32_t node) const {
    return find_in(diagram_, node, Key::type, find_type);
  }

  /// A node with an `entry` is no value, but is that entry of the sites or of its type's table.
  void add_constants() {
    std::map<std::optional<Type>, std::map<Bits, std::uint32_t>> tables;
    for (std::uint32_t node = 0; node < values_.size(); ++node) {
      const std::optional<Bits> entry = diagram_.get(node, Key::entry, Type::uint32);
      if (entry && (wiring_.action(node) || !wiring_.is_sink(node)))
        diagram_.refuse(node, "is an entry of a table, and so can have no edges");
      std::optional<Type> table;
      if (!diagram_.get(node, Key::constant).empty()) {
        values_[node].type = said_type(node);
        table = values_[node].type.value_or(default_type_);
        diagram_.get(node, Key::constant, values_[node].type.value_or(Type::float64));
      }
      if (entry && !tables[table].emplace(*entry, node).second)
        diagram_.refuse(node, "is an entry that its table has already");
    }
    for (const auto& [type, nodes] : tables) add_table(type, nodes);
  }

  void add_table(std::optional<Type> type, const std::map<Bits, std::uint32_t>& nodes) {
    if (const auto [last, node] = *nodes.rbegin(); last >= nodes.size())
      diagram_.refuse(node, "is an entry of a table that lacks an earlier one");
    std::vector<Bits> entries;
    for (const auto& [entry, node] : nodes) {
      if (type) {
        entries.push_back(diagram_.get(node, Key::constant, *type).value_or(0));
      } else {
        graph_.sites.push_back(
            {.cause = find_in(diagram_, node, Key::cause, find_cause).value_or(Cause::truth),
             .location = std::string(diagram_.get(node, Key::location))});
      }
    }
    if (type) graph_.tables.add(*type, entries);
  }

  Ref append(std::uint32_t origin, Operation operation, const Operands& operands) {
    origins_.push_back(origin);
    return graph_.add_node(operation, operands);
  }

  Ref converted(std::uint32_t user, Ref ref, Type from, Type to) {
    return from == to ? ref : append(user, Operation(Op::convert, from, to), {ref});
  }

  Ref use(std::uint32_t user, std::uint32_t operand, Type type) {
    const auto& [ref, own] = values_[operand];
    if (!ref.is_none()) return converted(user, ref, own.value_or(type), type);
    const Type written = own.value_or(holds(type, operand) ? type : Type::float64);
    return graph_.add_constant(
        convert(diagram_.get(operand, Key::constant, written).value_or(0), written, type));
  }

  /// `2.0` is no integer, as it is none in C++. A real may be rounded, but not to zero.
  bool holds(Type type, std::uint32_t constant) const {
    const std::string_view text = diagram_.get(constant, Key::constant);
    const std::optional<Bits> value = parse_value(type, text);
    if (!value) return false;
    if (!is_real(type)) return text.find_first_of(".eE") == std::string_view::npos;
    const auto is_zero = [](Bits bits) { return from_bits<double>(bits) == 0; };
    return !is_zero(convert(*value, type, Type::float64)) ||
           is_zero(parse_value(Type::float64, text).value_or(0));
  }

  /// A constant that says no type takes that of the other operands, if that holds it.
  Type type_of_operands(std::uint32_t node, Op op) const {
    const std::span<const std::uint32_t> operands = wiring_.operands(node);
    const auto is_free = [&](std::size_t at) {
      return at > 2 || has_free_type(op, static_cast<int>(at));
    };
    std::optional<Type> found;
    for (std::size_t at = 0; at < operands.size(); ++at) {
      const std::optional<Type> own = values_[operands[at]].type;
      if (own && is_free(at)) found = common_type(found, *own);
    }
    const std::optional<Type> said = said_type(node);
    const Domain domain = info(op).domain;
    const bool is_arithmetic = domain == Domain::number || domain == Domain::real;
    // A comparison is no reason for whole numbers in a file that never mentions them.
    if (is_arithmetic && found == Type::boolean) found.reset();
    Type type = found ? *found : said.value_or(default_type_);
    if (is_arithmetic && said && !Operation::compares(op)) type = common_type(type, *said);
    if (domain == Domain::real && !is_real(type)) type = Type::float64;
    if (domain == Domain::number || domain == Domain::integer)
      type = common_type(type, Type::int32);
    for (std::size_t at = 0; at < operands.size(); ++at) {
      if (!values_[operands[at]].type && is_free(at) && !holds(type, operands[at]))
        type = Type::float64;
    }
    return type;
  }

  void add_operation(std::uint32_t node) {
    const Action action = wiring_.action(node).value_or(Action());
    const std::span<const std::uint32_t> operands = wiring_.operands(node);
    const std::optional<Type> said = said_type(node);
    const Type type = type_of_operands(node, action.op);
    if (action.copies()) {
      values_[node] = {use(node, operands[0], said.value_or(type)), said.value_or(type)};
      return;
    }
    const Operation operation = action.op == Op::recast
                                    ? Operation(Op::recast, type, said.value_or(word_for(type)))
                                    : Operation(action.op, type);
    if (!is_valid(operation)) {
      diagram_.refuse(
          node, fmt::format("has operands of type {}, which {} does not take{}", name_of(type),
                            info(action.op).name, action.op == Op::rem ? ": use fmod" : ""));
    }
    Operands refs;
    for (int at = 0; at < arity(operation); ++at)
      refs[at] = use(node, operands[at], operation.operand(at));
    Ref result = append(node, operation, refs);
    for (const std::uint32_t further : operands.subspan(arity(operation)))
      result = append(node, operation, {result, use(node, further, type)});
    const Type wanted = said.value_or(operation.result());
    values_[node] = {converted(node, result, operation.result(), wanted), wanted};
  }

  void add_outputs() {
    std::vector<std::optional<Type>> types(graph_.arguments.size());
    for (const auto [node, argument, element] : imported_.outputs) {
      const std::optional<Type> own = values_[node].type;
      if (own && !imported_.is_typed[argument])
        types[argument] = common_type(types[argument], *own);
    }
    for (const auto [node, argument, element] : imported_.outputs) {
      Type& type = graph_.arguments[argument].type;
      type = types[argument].value_or(type);
      const Ref ref = use(node, node, type);
      if (ref != graph_.input(argument, element)) graph_.outputs[argument][element] = ref;
    }
  }

  const Diagram& diagram_;
  Wiring wiring_;
  Type default_type_;
  ImportedArguments imported_;
  std::vector<Typed> values_;  ///< By the diagram's node.
  GraphData graph_;
  std::vector<std::uint32_t> origins_;  ///< The diagram's node for each of the graph's.
};

}  // namespace

GraphData import_graph(const Diagram& diagram) { return Importer(diagram).import(); }

}  // namespace codegraph::detail
