#include <codegraph/graph.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include <codegraph/error.hpp>
#include <codegraph/ir/graph_data.hpp>

namespace codegraph {
namespace detail {

std::uint32_t ConstantTables::add(Type type, std::span<const Bits> entries) {
  std::vector<Bits>& all = entries_[static_cast<std::size_t>(type)];
  const std::size_t hash = std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(entries.data()), entries.size_bytes()});
  for (auto [known, end] = starts_by_hash_.equal_range(hash); known != end; ++known) {
    if (known->second + entries.size() <= all.size() &&
        std::equal(entries.begin(), entries.end(), all.begin() + known->second)) {
      return known->second;
    }
  }
  if (entries.size() >= Ref::limit - all.size()) GraphData::refuse_more("entries of tables");
  const auto start = static_cast<std::uint32_t>(all.size());
  all.insert(all.end(), entries.begin(), entries.end());
  starts_by_hash_.emplace(hash, start);
  return start;
}

void GraphData::add_argument(Argument argument) {
  if (argument.size >= Ref::limit - first_element.back()) refuse_more("argument elements");
  first_element.push_back(first_element.back() + static_cast<std::uint32_t>(argument.size));
  outputs.emplace_back(argument.is_written() ? argument.size : 0, Ref());
  arguments.push_back(std::move(argument));
}

std::string_view name_of(Cause cause) {
  constexpr std::array<std::string_view, 6> names{"truth",    "integer", "real",
                                                  "division", "index",   "division_or_index"};
  return names[static_cast<std::size_t>(cause)];
}

GraphData GraphData::without_nodes() const {
  GraphData copy{.constants = constants,
                 .sites = sites,
                 .tables = tables,
                 .functions = functions,
                 .folded_wholes = folded_wholes};
  for (const Argument& argument : arguments) copy.add_argument(argument);
  return copy;
}

std::vector<Ref> GraphData::passed_to(std::size_t call) const {
  std::vector<Ref> values;
  for (Ref link = operands[call][2]; link.is_node(); link = operands[link.index()][1])
    values.push_back(operands[link.index()][0]);
  std::ranges::reverse(values);
  return values;
}

std::size_t GraphData::argument_of(Ref input) const {
  const auto next = std::ranges::upper_bound(first_element, input.index());
  return static_cast<std::size_t>(next - first_element.begin()) - 1;
}

void GraphData::refuse_more(std::string_view things) {
  throw Error(
      fmt::format("a trace holds at most {} {}: trace one instance of the problem and run it as a "
                  "batch, or trace a family of small sizes",
                  Ref::limit, things));
}

namespace {

std::string describe(const GraphData& graph, Ref ref, Type type) {
  if (ref.is_node()) return fmt::format("%{}", ref.index());
  if (ref.kind() == Ref::Kind::constant) return format_value(type, graph.constants[ref.index()]);
  const std::size_t argument = graph.argument_of(ref);
  return fmt::format("{}[{}]", graph.arguments[argument].name,
                     ref.index() - graph.first_element[argument]);
}

}  // namespace

}  // namespace detail

std::string_view name_of(Role role) {
  constexpr std::array<std::string_view, 5> names{"in", "out", "inout", "param", "scalar"};
  return names[static_cast<std::size_t>(role)];
}

Graph::Graph(detail::GraphData data)
    : data_(std::make_shared<const detail::GraphData>(std::move(data))) {}

std::span<const Argument> Graph::arguments() const { return data_->arguments; }

std::vector<HostSignature> Graph::host_functions() const {
  std::vector<HostSignature> signatures(data_->functions.size());
  std::ranges::transform(data_->functions, signatures.begin(), &detail::HostCallee::signature);
  return signatures;
}

std::size_t Graph::operations() const { return data_->size(); }

std::size_t Graph::bytes() const {
  std::size_t total = data_->operations.bytes() + data_->operands.bytes();
  for (const auto& outputs : data_->outputs) total += outputs.bytes();
  for (std::size_t type = 0; type < detail::type_count; ++type) {
    total += data_->tables.of(static_cast<Type>(type)).size_bytes();
  }
  return total + data_->constants.bytes();
}

std::ostream& operator<<(std::ostream& stream, const Graph& graph) {
  const detail::GraphData& data = graph.data();
  for (std::size_t node = 0; node < data.size(); ++node) {
    const detail::Operation operation = data.operations[node];
    stream << fmt::format("%{}: {} = {}", node, name_of(operation.result()),
                          info(operation.op()).name);
    for (int position = 0; position < arity(operation); ++position) {
      stream << (position == 0 ? " " : ", ")
             << detail::describe(data, data.operands[node][position], operation.operand(position));
    }
    if (operation.op() == detail::Op::call)
      stream << "  # " << data.callee_of(node).signature.text();
    stream << '\n';
  }
  for (std::size_t at = 0; at < data.arguments.size(); ++at) {
    const Argument& argument = data.arguments[at];
    for (std::size_t element = 0; element < data.outputs[at].size(); ++element) {
      const detail::Ref ref = data.outputs[at][element];
      if (ref.is_none()) continue;
      stream << fmt::format("{}[{}] = {}\n", argument.name, element,
                            detail::describe(data, ref, argument.type));
    }
  }
  return stream;
}

}  // namespace codegraph
