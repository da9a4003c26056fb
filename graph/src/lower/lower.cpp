// The passes from a graph to a program, in order.
#include <codegraph/program.hpp>

#include <algorithm>

#include "lower/build_kernel.hpp"
#include "lower/guard_divisions.hpp"
#include "lower/hazards.hpp"
#include "lower/pool_arguments.hpp"

namespace codegraph {
namespace detail {
namespace {

/// What is hoisted is a graph too, which one shared value would make serial. So it is hoisted from
/// once more: in `x = i * (length / n)`, every `x` moves one stage up and the quotient two.
constexpr int deepest_stage = 2;

Analysis analyse(const GraphData& graph, int stage) {
  Analysis analysis{
      .graph = graph, .constant_numbers = number_constants(graph), .fates = find_live(graph)};
  const bool hoists = stage < deepest_stage && find_uniform(graph, analysis.fates);
  Components components(graph, analysis.fates);
  if (hoists) {
    analysis.hoisted =
        hoist(graph, analysis.constant_numbers, stage == 0, analysis.fates, components);
  }
  analysis.threads = find_threads(graph, analysis.fates, components);
  return analysis;
}

class Lowering {
 public:
  explicit Lowering(ProgramData& program) : program_(program), tables_(program) {}

  void run(const GraphData& graph) {
    for (const Argument& argument : graph.arguments) program_.buffers.add({argument});
    // Each stage's results follow, so that a buffer has the number of its argument in every stage.
    for (std::size_t at = 0; at < deepest_stage * type_count; ++at) {
      const Argument results{"hoisted", Role::param, static_cast<Type>(at % type_count), 0};
      program_.buffers.add({results, Storage::temporary});
    }
    program_.sites = graph.sites;
    lower_stage(graph, 0);
  }

 private:
  /// Stage 0 is the graph itself; each further stage is what was hoisted from the one before.
  void lower_stage(const GraphData& graph, int stage) {
    Analysis analysis = analyse(graph, stage);
    const std::vector<Group> groups = group_threads(analysis);
    analysis.threads = {};

    HazardFinder hazards(graph, program_);
    std::vector<Kernel> kernels;
    for (const Group& group : groups) {
      const Rolled rolled = reroll(group);
      hazards.add(group, rolled.listing);
      Kernel kernel = build_kernel(analysis, group, rolled, tables_);
      kernel.per_instance = stage == 0;
      if (!kernel.body.empty()) kernels.push_back(std::move(kernel));
    }

    const GraphData& hoisted = analysis.hoisted.graph;
    if (loads_any(kernels, graph.arguments.size(), hoisted.arguments.size())) {
      for (std::size_t at = graph.arguments.size(); at < hoisted.arguments.size(); ++at) {
        program_.buffers[static_cast<BufferId>(at)].size = hoisted.arguments[at].size;
      }
      lower_stage(hoisted, stage + 1);
    }
    std::ranges::move(kernels, std::back_inserter(program_.kernels));
  }

  static bool loads_any(const std::vector<Kernel>& kernels, std::size_t first, std::size_t end) {
    bool found = false;
    for (const Kernel& kernel : kernels) {
      for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
        const std::size_t buffer = index_of(load.from.buffer);
        found = found || (first <= buffer && buffer < end);
      });
    }
    return found;
  }

  ProgramData& program_;
  Tables tables_;
};

}  // namespace
}  // namespace detail

Program lower(const Graph& graph) {
  const detail::StandardArithmetic arithmetic;
  const detail::GraphData* data = &graph.data();
  detail::ProgramData program{.arguments = data->arguments, .operations = data->size()};

  std::optional<detail::PooledGraph> pooled = detail::pool_arguments(*data);
  if (pooled) {
    program.pooled = std::move(pooled->places);
    data = &pooled->graph;
  }
  const std::optional<detail::GraphData> guarded = detail::guard_divisions(*data);
  detail::Lowering(program).run(guarded ? *guarded : *data);
  verify(program);
  return Program(std::move(program));
}

}  // namespace codegraph
