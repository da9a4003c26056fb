#include <codegraph/ir/evaluate.hpp>

namespace codegraph::detail {
namespace {

struct Result {
  Bits bits = 0;
  bool defined = true;  ///< False if an integer division by zero went into it.
};

Result compute(Operation operation, Result a, Result b, Result c) {
  const Bits bits = evaluate(operation, a.bits, b.bits, c.bits);
  if (operation.op() == Op::select) return {bits, a.defined && (a.bits != 0 ? b : c).defined};
  const bool divides_by_zero = operation.divides_integers() && b.bits == 0;
  return {bits, a.defined && b.defined && c.defined && !divides_by_zero};
}

}  // namespace

bool evaluate(const GraphData& graph, std::span<const HostArray> arguments, std::size_t instance) {
  const StandardArithmetic arithmetic;
  std::vector<Result> nodes(graph.size());
  const auto result_of = [&](Ref ref) -> Result {
    if (ref.is_none()) return {};
    if (ref.is_node()) return nodes[ref.index()];
    if (ref.kind() == Ref::Kind::constant) return {graph.constants[ref.index()]};
    const std::size_t at = graph.argument_of(ref);
    const std::size_t element = ref.index() - graph.first_element[at];
    return {read_element(graph.arguments[at].type, arguments[at].data,
                         arguments[at].position(instance, element))};
  };

  for (std::size_t node = 0; node < graph.size(); ++node) {
    const Operation operation = graph.operations[node];
    const auto [a, b, c] = graph.operands[node];
    nodes[node] = compute(operation, result_of(a), result_of(b), result_of(c));
    if (operation.op() == Op::guard && (nodes[node].bits == 0 || !nodes[node].defined))
      return false;
  }

  std::vector<Bits> outputs;
  for (const auto& refs : graph.outputs) {
    for (const Ref ref : refs) {
      const Result result = result_of(ref);
      if (!result.defined) return false;
      outputs.push_back(result.bits);
    }
  }
  auto output = outputs.begin();
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    for (std::size_t element = 0; element < graph.outputs[at].size(); ++element, ++output) {
      if (graph.outputs[at][element].is_none()) continue;
      write_element(graph.arguments[at].type, arguments[at].data,
                    arguments[at].position(instance, element), *output);
    }
  }
  return true;
}

}  // namespace codegraph::detail
