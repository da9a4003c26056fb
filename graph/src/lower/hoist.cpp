#include "lower/hoist.hpp"

#include <algorithm>
#include <unordered_map>

namespace codegraph::detail {
namespace {

constexpr std::uint32_t unset = ~0U;

/// The cost of each uniform node with all that it needs, counted no further than matters.
LargeArray<std::uint8_t> find_costs(const GraphData& graph, const Fates& fates) {
  LargeArray<std::uint8_t> costs(graph.size(), 0);
  for (std::size_t node = 0; node < graph.size(); ++node) {
    if (fates[node] != Fate::uniform) continue;
    int cost = info(graph.operations[node].op()).cost;
    for (const Ref ref : graph.operands[node]) cost += ref.is_node() ? costs[ref.index()] : 0;
    costs[node] = static_cast<std::uint8_t>(std::min(cost, cheap_to_repeat + 1));
  }
  return costs;
}

void settle(const GraphData& graph, bool also_costly, Fates& fates, Components& components) {
  constexpr std::uint32_t several = unset - 1;
  const LargeArray<std::uint8_t> costs = find_costs(graph, fates);
  LargeArray<std::uint32_t> users(graph.size(), unset);  // A node of the thread that uses each.

  for (auto node = static_cast<std::uint32_t>(graph.size()); node-- > 0;) {
    if (fates[node] == Fate::dead) continue;
    if (fates[node] == Fate::uniform) {
      const bool hoists = users[node] == several || (also_costly && costs[node] > cheap_to_repeat);
      fates[node] = hoists ? Fate::hoisted : Fate::kept;
      if (!hoists && users[node] != unset) components.join(node, users[node]);
    }
    for (const Ref ref : graph.operands[node]) {
      if (!ref.is_node() || fates[ref.index()] != Fate::uniform) continue;
      std::uint32_t& user = users[ref.index()];
      const bool is_only_thread = fates[node] == Fate::kept && user != several &&
                                  (user == unset || components.root(user) == components.root(node));
      user = is_only_thread ? node : several;
    }
  }
}

/// Copies the hoisted nodes, equal ones once, and returns each one's copy.
LargeArray<Ref> merge(const GraphData& graph, std::span<const std::uint32_t> constant_numbers,
                      const Fates& fates, GraphData& merged) {
  std::unordered_map<ComputationKey, Ref, ComputationHash> known;
  LargeArray<Ref> copies(graph.size());
  for (std::size_t node = 0; node < graph.size(); ++node) {
    if (fates[node] != Fate::hoisted) continue;
    Operands operands = graph.operands[node];
    for (Ref& ref : operands) {
      if (ref.is_node()) ref = copies[ref.index()];
      if (ref.kind() == Ref::Kind::constant) ref = {ref.kind(), constant_numbers[ref.index()]};
    }
    const Operation operation = graph.operations[node];
    const auto [found, is_new] = known.try_emplace(
        {operation.code(), operands[0].word(), operands[1].word(), operands[2].word()});
    if (is_new) found->second = merged.add_node(operation, operands);
    copies[node] = found->second;
  }
  return copies;
}

}  // namespace

Hoisted hoist(const GraphData& graph, std::span<const std::uint32_t> constant_numbers,
              bool also_costly, Fates& fates, Components& components) {
  settle(graph, also_costly, fates, components);

  Hoisted hoisted{.element_of = LargeArray<std::uint32_t>(graph.size())};
  GraphData& merged = hoisted.graph;
  merged.arguments = graph.arguments;
  merged.first_element = graph.first_element;
  merged.outputs.resize(graph.outputs.size());
  merged.constants = graph.constants;
  const LargeArray<Ref> copies = merge(graph, constant_numbers, fates, merged);

  LargeArray<std::uint32_t> element_of_copy(merged.size(), unset);
  std::array<LargeArray<Ref>, type_count> results;
  const auto use = [&](Ref ref) {
    if (!ref.is_node() || fates[ref.index()] != Fate::hoisted) return;
    const Ref copy = copies[ref.index()];
    std::uint32_t& element = element_of_copy[copy.index()];
    if (element == unset) {
      auto& of_type = results[static_cast<std::size_t>(graph.operations[ref.index()].result())];
      element = static_cast<std::uint32_t>(of_type.size());
      of_type.push_back(copy);
    }
    hoisted.element_of[ref.index()] = element;
  };
  for (std::size_t node = 0; node < graph.size(); ++node) {
    if (fates[node] == Fate::kept) std::ranges::for_each(graph.operands[node], use);
  }
  for (const auto& outputs : graph.outputs) std::ranges::for_each(outputs, use);
  for (std::size_t type = 0; type < type_count; ++type) {
    merged.add_argument({"hoisted", Role::out, static_cast<Type>(type), results[type].size()});
    merged.outputs.back() = std::move(results[type]);
  }
  return hoisted;
}

}  // namespace codegraph::detail
