#include <algorithm>
#include <utility>

#include <codegraph/ir/evaluate.hpp>

namespace codegraph::detail {

GraphEvaluator::Result GraphEvaluator::result_of(Ref ref) const {
  if (ref.is_none()) return {};
  if (ref.is_node()) return nodes_[ref.index()];
  if (ref.kind() == Ref::Kind::constant) return {graph_.constants[ref.index()]};
  const std::size_t at = graph_.argument_of(ref);
  const std::size_t element = ref.index() - graph_.first_element[at];
  return {read_element(graph_.arguments[at].type, arguments_[at].data,
                       arguments_[at].position(instance_, element))};
}

GraphEvaluator::Result GraphEvaluator::compute(std::size_t node) const {
  const Operation operation = graph_.operations[node];
  const Operands& operands = graph_.operands[node];
  const Result a = result_of(operands[0]);
  const Result b = result_of(operands[1]);
  const Result c = result_of(operands[2]);
  const Bits bits = evaluate(operation, a.bits, b.bits, c.bits);
  const bool is_defined = a.is_defined && b.is_defined && c.is_defined;
  switch (operation.op()) {
    case Op::select:
      return {bits, a.is_defined && (a.bits != 0 ? b : c).is_defined};
    case Op::require:
      return {bits, is_defined && b.bits != 0};
    case Op::instance:
      return {asker_.number()};
    case Op::gather:
      if (const auto* open = arguments_[graph_.argument_of(operands[0])].open) {
        const bool is_empty = from_bits<std::int32_t>(c.bits) < 0;
        return {is_empty ? 0 : (*open)(std::min(b.bits, c.bits)), is_defined};
      }
      return {result_of({Ref::Kind::input, operands[0].index() + std::min(b.bits, c.bits)}).bits,
              is_defined};
    case Op::look_up:
      return {graph_.tables.of(operation.result())[a.bits + std::min(b.bits, c.bits)], is_defined};
    case Op::reply:
      return {a.bits == 0 ? 0 : replies_[a.bits - 1 + b.bits], is_defined};
    case Op::result:
      return {b.bits, is_defined};
    default:
      return {bits, is_defined &&
                        (graph_.is_safeguarded || b.bits != 0 || !operation.divides_integers())};
  }
}

/// Returns the node to run next. A token is undefined if a condition was, which also stops a loop.
std::size_t GraphEvaluator::follow_mark(std::size_t node) {
  const Operation operation = graph_.operations[node];
  const auto [a, b, c] = graph_.operands[node];
  const auto holds = [](Result condition) { return condition.bits != 0 && condition.is_defined; };
  if (operation.op() == Op::next) changes_.emplace_back(b, result_of(c));
  if (operation.opens_a_region() && holds(result_of(a))) {
    open_.push_back({node, changes_.size()});
  } else if (operation.opens_a_region()) {
    for (int depth = 1; depth > 0;) {
      const Operation later = graph_.operations[++node];
      depth += later.opens_a_region() ? 1 : -static_cast<int>(later.op() == Op::end);
    }
    nodes_[node] = result_of(a);
  } else if (operation.op() == Op::end) {
    const Region region = open_.back();
    nodes_[node] = result_of(b);
    for (; changes_.size() > region.first_change; changes_.pop_back()) {
      nodes_[changes_.back().first.index()] = changes_.back().second;
    }
    if (holds(nodes_[node]) && graph_.operations[region.start].op() == Op::loop)
      return region.start + 1;
    open_.pop_back();
  }
  return node + 1;
}

/// Returns false if it fails the instance.
bool GraphEvaluator::make_request(std::size_t node) {
  const HostCallee& callee = graph_.callee_of(node);
  Result& result = nodes_[node];
  const bool is_made = std::exchange(result.bits, 0) != 0 && result.is_defined;
  if (!is_made) return result.is_defined || !callee.signature.results.empty();
  std::vector<Bits> arguments;
  for (const Ref ref : graph_.passed_to(node)) arguments.push_back(result_of(ref).bits);
  result.bits = 1 + replies_.size();
  for (const Bits reply : asker_.ask(callee.bound(), std::move(arguments)))
    replies_.push_back(reply);
  return true;
}

bool GraphEvaluator::run_to(std::size_t end) {
  nodes_.resize(end);
  while (next_ < end) {
    const Operation operation = graph_.operations[next_];
    const Result result = nodes_[next_] = compute(next_);
    if (operation.op() == Op::guard && (result.bits == 0 || !result.is_defined)) return false;
    if (operation.op() == Op::call && !make_request(next_)) return false;
    next_ = operation.is_mark() ? follow_mark(next_) : next_ + 1;
  }
  return true;
}

bool evaluate(const GraphData& graph, std::span<const HostArray> arguments, std::size_t instance,
              const CallContext& context) {
  const StandardArithmetic arithmetic;
  GraphEvaluator evaluator(graph, arguments, instance, context);
  if (!evaluator.run_to(graph.size())) return false;

  std::vector<Bits> outputs;
  for (const auto& refs : graph.outputs) {
    for (const Ref ref : refs) {
      const GraphEvaluator::Result result = evaluator.result_of(ref);
      if (!result.is_defined) return false;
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
