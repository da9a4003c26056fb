// The passes from a graph to its threads, in order. `build_stages` has those that follow.
#include <codegraph/program.hpp>

#include <algorithm>

#include <codegraph/error.hpp>
#include <codegraph/ir/available_memory.hpp>
#include <codegraph/ir/origins.hpp>
#include <codegraph/ir/skeleton_program.hpp>
#include <codegraph/ir/transforms.hpp>

#include "host_calls/itinerary.hpp"
#include "lower/build_stages.hpp"
#include "lower/check_nesting.hpp"
#include "lower/choose_cut.hpp"
#include "lower/pool_arguments.hpp"
#include "safeguard.hpp"

namespace codegraph {
namespace detail {
namespace {

/// What is hoisted is a graph too, which one shared value would make serial. So it is hoisted from
/// once more: in `x = i * (length / n)`, every `x` moves one tier up and the quotient two.
constexpr int highest_tier = 2;

Threads analyse(Analysis& analysis, int tier) {
  const GraphData& graph = analysis.graph;
  analysis.constant_numbers = number_constants(graph);
  analysis.fates = find_live(graph);
  const bool hoists = tier < highest_tier && find_uniform(graph, analysis.fates);
  Components components(graph, analysis.fates);
  if (hoists) {
    analysis.hoisted =
        hoist(graph, analysis.constant_numbers, tier == 0, analysis.fates, components);
  }
  return find_threads(graph, analysis.fates, components);
}

bool loads_any(const ProgramData& program, std::size_t first, std::size_t end) {
  bool found = false;
  for (const Kernel& kernel : program.kernels()) {
    for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
      const std::size_t buffer = index_of(load.from.buffer);
      found = found || (first <= buffer && buffer < end);
    });
  }
  return found;
}

/// Tier 0 is the graph itself; each further tier is what was hoisted from the one before.
ProgramData lower_tier(const GraphData& graph, int tier, const ProgramData& buffers,
                       ProgressMeter& progress, bool keeps_origins = false);

/// Puts before a program's stages those that compute what was hoisted from it.
void add_hoisted(ProgramData& program, const GraphData& graph, const GraphData& hoisted, int tier,
                 ProgressMeter& progress) {
  if (!loads_any(program, graph.arguments.size(), hoisted.arguments.size())) return;
  for (std::size_t at = graph.arguments.size(); at < hoisted.arguments.size(); ++at) {
    program.buffers[static_cast<BufferId>(at)].size = hoisted.arguments[at].size;
  }
  ProgramData first = lower_tier(hoisted, tier + 1, {.buffers = program.buffers}, progress);
  std::vector<StageId> order = flatten(first.steps);
  IdVector<StageId, StageId> moved_to;
  for (Stage& stage : program.stages) moved_to.add(first.stages.add(std::move(stage)));
  for_each_run(program.steps, [&](StageId id) { order.push_back(moved_to[id]); });
  program.buffers = std::move(first.buffers);
  set_stages(program, std::move(first.stages), order);
}

ProgramData lower_tier(const GraphData& graph, int tier, const ProgramData& buffers,
                       ProgressMeter& progress, bool keeps_origins) {
  Analysis analysis{.graph = graph, .keeps_origins = keeps_origins};
  Threads threads = analyse(analysis, tier);
  ProgramData program =
      lower_with_best_cut(analysis, std::move(threads), buffers, tier == 0, progress);
  add_hoisted(program, graph, analysis.hoisted.graph, tier, progress);
  if (program.uncut) {
    ProgramData uncut = *program.uncut;
    add_hoisted(uncut, graph, analysis.hoisted.graph, tier, progress);
    verify(uncut);
    program.uncut = std::make_shared<ProgramData>(std::move(uncut));
  }
  return program;
}

void add_buffers(ProgramData& program, const GraphData& graph) {
  for (std::size_t at = 0; at < graph.arguments.size(); ++at) {
    Buffer buffer{graph.arguments[at]};
    buffer.is_overwritten =
        buffer.is_written() && std::ranges::none_of(graph.outputs[at], &Ref::is_none);
    program.buffers.add(std::move(buffer));
  }
  // Each tier's results follow, so that a buffer has the number of its argument in every tier.
  for (std::size_t at = 0; at < highest_tier * type_count; ++at) {
    add_temporary(program, "hoisted", static_cast<Type>(at % type_count), 0, false);
  }
}

ProgramData lower_graph(const GraphData& graph, const ProgressHandler& on_progress,
                        bool keeps_origins) {
  const StandardArithmetic arithmetic;
  const BlockRecycler recycler;
  check_nesting(graph);
  const GraphData* data = &graph;
  ProgressMeter progress(on_progress);
  progress.enter(Phase::analysing, data->size());
  ProgramData program{.arguments = data->arguments, .operations = data->size()};

  std::optional<PooledGraph> pooled = pool_arguments(*data);
  if (pooled) {
    program.pooled = std::move(pooled->places);
    data = &pooled->graph;
  }
  const std::optional<GraphData> guarded = safeguard(*data);
  if (guarded) data = &*guarded;
  program.sites = data->sites;
  add_buffers(program, *data);
  if (!data->functions.empty()) {
    add_itinerary(program, *data,
                  [&](const GraphData& code) { return lower_graph(code, on_progress, false); });
    return program;
  }
  program = lower_tier(*data, 0, program, progress, keeps_origins);
  verify(program);
  return program;
}

}  // namespace

Routine lower_routine(const GraphData& graph) {
  const StandardArithmetic arithmetic;
  check_nesting(graph);
  const std::optional<GraphData> guarded = safeguard(graph);
  Analysis analysis{.graph = guarded ? *guarded : graph};
  ProgramData frame{
      .arguments = graph.arguments, .sites = analysis.graph.sites, .operations = graph.size()};
  add_buffers(frame, analysis.graph);
  Threads threads = analyse(analysis, highest_tier);
  std::optional<ProgramData> program = build_stages(analysis, {}, std::move(threads), frame, true,
                                                    std::numeric_limits<std::size_t>::max());
  if (!program || sole_stage(*program) == nullptr)
    throw InternalError("an uncut graph is not one stage");
  Stage& stage = *sole_stage(*program);
  stage.kernels = {fuse_kernels(*program, stage)};
  verify_structure(*program);
  return {std::move(*program)};
}

Origins lower_with_origins(const GraphData& graph) {
  Origins origins{safeguard(graph).value_or(graph)};
  origins.program = lower_graph(origins.graph, {}, true);
  origins.program.operations = graph.size();
  return origins;
}

}  // namespace detail

Program lower(const Graph& graph, const ProgressHandler& on_progress) {
  constexpr std::size_t bytes_per_operation = 32;  // Few graphs take less.
  return detail::with_memory(graph.operations() * bytes_per_operation, "lowering the graph", [&] {
    return Program(detail::lower_graph(graph.data(), on_progress, false));
  });
}

}  // namespace codegraph
