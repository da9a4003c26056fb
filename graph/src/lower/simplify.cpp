#include "lower/simplify.hpp"

#include <algorithm>
#include <bit>

namespace codegraph::detail {

Fates find_live(const GraphData& graph) {
  Fates fates(graph.size(), Fate::dead);
  const auto keep = [&](Ref ref) {
    if (ref.is_node()) fates[ref.index()] = Fate::kept;
  };
  for (const auto& outputs : graph.outputs) std::ranges::for_each(outputs, keep);
  for (std::size_t node = graph.size(); node-- > 0;) {
    if (graph.operations[node].op() == Op::guard) fates[node] = Fate::kept;
    if (fates[node] == Fate::dead) continue;
    for (const Ref ref : graph.operands[node]) keep(ref);
  }
  return fates;
}

bool find_uniform(const GraphData& graph, Fates& fates) {
  const auto is_scalar = [](const Argument& argument) { return argument.role == Role::scalar; };
  if (std::ranges::none_of(graph.arguments, is_scalar)) return false;

  const auto is_uniform = [&](Ref ref) {
    if (ref.is_node()) return fates[ref.index()] == Fate::uniform;
    return ref.kind() != Ref::Kind::input || is_scalar(graph.arguments[graph.argument_of(ref)]);
  };
  bool found = false;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    const Operands& operands = graph.operands[node];
    if (fates[node] == Fate::kept && info(graph.operations[node].op()).is_pure &&
        std::ranges::all_of(operands, is_uniform)) {
      fates[node] = Fate::uniform;
      found = true;
    }
  }
  return found;
}

LargeArray<std::uint32_t> number_constants(const GraphData& graph) {
  // Open addressing, at most half full: a trace may have a constant for every operation.
  constexpr std::uint32_t vacant = ~0U;
  const std::size_t count = graph.constants.size();
  LargeArray<std::uint32_t> table(std::bit_ceil(2 * count + 2), vacant);
  const std::size_t mask = table.size() - 1;

  LargeArray<std::uint32_t> numbers(count);
  for (std::uint32_t constant = 0; constant < count; ++constant) {
    const Bits bits = graph.constants[constant];
    std::size_t at = hash_of(bits) & mask;
    while (table[at] != vacant && graph.constants[table[at]] != bits) {
      at = (at + 1) & mask;
    }
    if (table[at] == vacant) table[at] = constant;
    numbers[constant] = table[at];
  }
  return numbers;
}

}  // namespace codegraph::detail
