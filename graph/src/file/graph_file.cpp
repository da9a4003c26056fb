#include <codegraph/ir/graph_file.hpp>

#include <algorithm>
#include <vector>

#include "file/envelope.hpp"
#include "file/fields.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view graph_label = "graph";

/// Operands that play one part, such as the left factors of all products. Each is stored as its
/// step from the last of its kind, which mostly takes a byte.
class OperandSeries {
 public:
  /// A node's operands are nearer to it than to each other.
  OperandSeries& of_node(std::size_t node) {
    last_[static_cast<std::size_t>(Ref::Kind::node)] = static_cast<std::int64_t>(node);
    return *this;
  }

  std::uint64_t to_number(Ref ref) {
    const auto kind = static_cast<std::uint64_t>(ref.kind());
    if (ref.is_none()) return kind;
    const std::int64_t step = ref.index() - std::exchange(last_[kind], ref.index());
    return static_cast<std::uint64_t>(step < 0 ? -2 * step - 1 : 2 * step) * kinds + kind;
  }

  Ref from_number(std::uint64_t number) {
    const auto kind = static_cast<Ref::Kind>(number % kinds);
    if (kind == Ref::Kind::none) return {};
    const auto folded = static_cast<std::int64_t>(number / kinds);
    const std::int64_t index = last_[number % kinds] +=
        folded % 2 == 0 ? folded / 2 : ~(folded / 2);
    if (index < 0 || index >= Ref::limit) FieldReader::refuse("an operand is out of range");
    return {kind, static_cast<std::size_t>(index)};
  }

 private:
  static constexpr std::uint64_t kinds = 4;

  std::array<std::int64_t, kinds - 1> last_{};
};

/// A file lists the operations that it uses by name, so that `Op` may be renumbered.
struct ListedOperation {
  Operation operation;
  std::array<OperandSeries, 3> operands{};
};

void write_nodes(FieldWriter& out, const GraphData& graph) {
  constexpr std::size_t unlisted = ~std::size_t{0};
  std::vector<std::size_t> places(evaluators.size(), unlisted);
  std::vector<ListedOperation> list;
  for (const Operation operation : graph.operations) {
    if (places[operation.code()] != unlisted) continue;
    places[operation.code()] = list.size();
    list.push_back({operation});
  }
  out.number(list.size());
  for (const ListedOperation& listed : list) {
    out.text(info(listed.operation.op()).name);
    out.number(static_cast<std::uint64_t>(listed.operation.operands()));
    out.number(static_cast<std::uint64_t>(listed.operation.result()));
  }

  out.number(graph.size());
  for (std::size_t node = 0; node < graph.size(); ++node) {
    const std::size_t place = places[graph.operations[node].code()];
    ListedOperation& listed = list[place];
    out.number(place);
    for (int position = 0; position < arity(listed.operation); ++position)
      out.number(listed.operands[position].of_node(node).to_number(graph.operands[node][position]));
  }
}

Type read_type(FieldReader& in) { return in.enumerator(Type::float64, "type"); }

Operation read_operation(FieldReader& in) {
  const std::string_view name = in.text();
  const auto* const row = std::ranges::find(op_table, name, &OpInfo::name);
  if (row == op_table.end())
    throw Error(fmt::format("it uses the operation '{}', which this codegraph lacks", name));
  const Type operands = read_type(in);
  return {row->op, operands, read_type(in)};
}

void read_nodes(FieldReader& in, GraphData& graph) {
  std::vector<ListedOperation> list;
  for (std::size_t left = in.count(); left > 0; --left) list.push_back({read_operation(in)});

  const std::size_t nodes = in.count();
  for (std::size_t node = 0; node < nodes; ++node) {
    const std::uint64_t place = in.number();
    if (place >= list.size())
      FieldReader::refuse(fmt::format("the operation of node {} is not listed", node));
    ListedOperation& listed = list[place];
    Operands operands;
    for (int position = 0; position < arity(listed.operation); ++position)
      operands[position] = listed.operands[position].of_node(node).from_number(in.number());
    graph.add_node(listed.operation, operands);
  }
}

/// An argument's outputs follow it at once, so that its size is checked before it is believed.
void write_arguments(FieldWriter& out, const GraphData& graph) {
  out.number(graph.arguments.size());
  for (std::size_t at = 0; at < graph.arguments.size(); ++at) {
    const Argument& argument = graph.arguments[at];
    out.text(argument.name);
    out.number(static_cast<std::uint64_t>(argument.role));
    out.number(static_cast<std::uint64_t>(argument.type));
    out.number(argument.size);
    OperandSeries series;
    for (const Ref ref : graph.outputs[at]) out.number(series.to_number(ref));
  }
}

void read_arguments(FieldReader& in, GraphData& graph) {
  for (std::size_t left = in.count(); left > 0; --left) {
    Argument argument{std::string(in.text()), in.enumerator(Role::scalar, "role"), read_type(in)};
    argument.size = argument.is_written() ? in.count() : in.number();
    graph.add_argument(std::move(argument));
    OperandSeries series;
    for (Ref& ref : graph.outputs.back()) ref = series.from_number(in.number());
  }
}

}  // namespace

std::string encode(const GraphData& graph, std::span<const std::string> locations) {
  FieldWriter out;
  out.text(graph_label);
  out.number(graph.is_safeguarded ? 1 : 0);
  write_arguments(out, graph);
  out.words(graph.constants);
  for (std::size_t type = 0; type < type_count; ++type)
    out.words(graph.tables.of(static_cast<Type>(type)));
  out.number(graph.sites.size());
  for (std::size_t at = 0; at < graph.sites.size(); ++at) {
    out.number(static_cast<std::uint64_t>(graph.sites[at].cause));
    out.text(locations[at]);
  }
  write_nodes(out, graph);
  return seal(out.written());
}

GraphData decode(std::string_view file) {
  FieldReader in(unseal(file));
  if (const std::string_view label = in.text(); label != graph_label)
    throw Error(fmt::format("it holds a '{}', not a graph", label));

  GraphData graph;
  graph.is_safeguarded = in.enumerator(true, "flag");
  read_arguments(in, graph);
  graph.constants = in.words<LargeArray<Bits>>();
  for (std::size_t type = 0; type < type_count; ++type)
    graph.tables.add(static_cast<Type>(type), in.words<std::vector<Bits>>());
  for (std::size_t left = in.count(); left > 0; --left) {
    graph.sites.push_back({.cause = in.enumerator(Cause::division_or_index, "cause of a guard"),
                           .location = std::string(in.text())});
  }
  read_nodes(in, graph);
  if (in.left() > 0) FieldReader::refuse("something follows the graph");
  verify(graph);
  return graph;
}

}  // namespace codegraph::detail
