#include "lower/pool_arguments.hpp"

#include <algorithm>

#include <codegraph/ir/itinerary.hpp>

namespace codegraph::detail {

std::optional<PooledGraph> pool_arguments(const GraphData& graph) {
  const std::size_t extras = graph.functions.empty() ? 0 : std::size_t{Itinerary::extras};
  if (graph.arguments.size() + extras <= most_kernel_arguments) return std::nullopt;

  PooledGraph pooled;
  std::vector<Argument> pools;
  for (const Argument& argument : graph.arguments) {
    const Role role = argument.role == Role::scalar ? Role::param : argument.role;
    auto pool = std::ranges::find_if(pools, [&](const Argument& candidate) {
      return candidate.role == role && candidate.type == argument.type;
    });
    if (pool == pools.end()) pool = pools.insert(pool, {"pool", role, argument.type, 0});
    pooled.places.push_back({static_cast<std::size_t>(pool - pools.begin()), pool->size});
    pool->size += argument.size;
  }

  GraphData& result = pooled.graph;
  for (Argument& pool : pools) result.add_argument(std::move(pool));
  result.operations = graph.operations;
  result.operands = graph.operands;
  result.constants = graph.constants;
  result.sites = graph.sites;
  result.tables = graph.tables;
  result.functions = graph.functions;
  result.is_safeguarded = graph.is_safeguarded;

  const auto moved = [&](Ref ref) {
    if (ref.kind() != Ref::Kind::input) return ref;
    const std::size_t argument = graph.argument_of(ref);
    const PoolPlace place = pooled.places[argument];
    return result.input(place.pool, place.offset + ref.index() - graph.first_element[argument]);
  };
  for (Operands& operands : result.operands) {
    for (Ref& ref : operands) ref = moved(ref);
  }
  for (std::size_t at = 0; at < graph.outputs.size(); ++at) {
    if (graph.outputs[at].empty()) continue;
    const PoolPlace place = pooled.places[at];
    std::transform(graph.outputs[at].begin(), graph.outputs[at].end(),
                   result.outputs[place.pool].begin() + place.offset, moved);
  }
  return pooled;
}

}  // namespace codegraph::detail
