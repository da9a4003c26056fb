#include <codegraph/graph.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include <codegraph/error.hpp>
#include <codegraph/ir/graph_data.hpp>

namespace codegraph {
namespace detail {

void GraphData::add_argument(Argument argument) {
  if (argument.size >= Ref::limit - first_element.back()) refuse_more("argument elements");
  first_element.push_back(first_element.back() + static_cast<std::uint32_t>(argument.size));
  outputs.emplace_back(argument.is_written() ? argument.size : 0, Ref());
  arguments.push_back(std::move(argument));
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

/// Whether `ref` can be an operand of `type` after `known` nodes.
bool is_operand(const GraphData& graph, Ref ref, Type type, std::size_t known) {
  switch (ref.kind()) {
    case Ref::Kind::node:
      return ref.index() < known && graph.operations[ref.index()].op() != Op::guard &&
             graph.operations[ref.index()].result() == type;
    case Ref::Kind::input: {
      if (ref.index() >= graph.first_element.back()) return false;
      const Argument& argument = graph.arguments[graph.argument_of(ref)];
      return argument.role != Role::out && argument.type == type;
    }
    case Ref::Kind::constant:
      return ref.index() < graph.constants.size();
    default:
      return false;
  }
}

bool is_well_formed(const GraphData& graph, std::size_t node) {
  const Operation operation = graph.operations[node];
  const Operands& operands = graph.operands[node];
  if (!is_valid(operation)) return false;
  for (int position = 0; position < 3; ++position) {
    const Ref ref = operands[position];
    const bool expected = position < arity(operation);
    if (expected ? !is_operand(graph, ref, operation.operand(position), node) : !ref.is_none()) {
      return false;
    }
  }
  return operation.op() != Op::guard || (operands[2].kind() == Ref::Kind::constant &&
                                         graph.constants[operands[2].index()] < graph.sites.size());
}

std::string describe(const GraphData& graph, Ref ref, Type type) {
  if (ref.is_node()) return fmt::format("%{}", ref.index());
  if (ref.kind() == Ref::Kind::constant) return format_value(type, graph.constants[ref.index()]);
  const std::size_t argument = graph.argument_of(ref);
  return fmt::format("{}[{}]", graph.arguments[argument].name,
                     ref.index() - graph.first_element[argument]);
}

}  // namespace

void verify(const GraphData& graph) {
  for (std::size_t node = 0; node < graph.size(); ++node) {
    if (!is_well_formed(graph, node)) {
      throw Error(fmt::format("node {} of the graph has a missing or ill-typed operand", node));
    }
  }
  for (std::size_t at = 0; at < graph.arguments.size(); ++at) {
    const Argument& argument = graph.arguments[at];
    for (const Ref ref : graph.outputs[at]) {
      if (!ref.is_none() && !is_operand(graph, ref, argument.type, graph.size())) {
        throw Error(fmt::format("output '{}' has a missing or ill-typed value", argument.name));
      }
    }
  }
}

}  // namespace detail

Graph::Graph(detail::GraphData data)
    : data_(std::make_shared<const detail::GraphData>(std::move(data))) {}

std::span<const Argument> Graph::arguments() const { return data_->arguments; }

std::size_t Graph::operations() const { return data_->size(); }

std::size_t Graph::bytes() const {
  std::size_t total = data_->operations.bytes() + data_->operands.bytes();
  for (const auto& outputs : data_->outputs) total += outputs.bytes();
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
