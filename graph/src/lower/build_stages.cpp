#include "lower/build_stages.hpp"

#include <algorithm>

#include "lower/hazards.hpp"
#include "lower/order_threads.hpp"
#include "lower/slot_reader.hpp"
#include "lower/split_by_offsets.hpp"
#include "lower/temporaries/copies.hpp"
#include "lower/temporaries/packing.hpp"
#include "lower/unify_sources.hpp"

namespace codegraph::detail {
namespace {

std::vector<const Group*> pointers_to(const std::deque<Group>& groups) {
  std::vector<const Group*> pointers;
  pointers.reserve(groups.size());
  for (const Group& group : groups) pointers.push_back(&group);
  return pointers;
}

void refine(std::vector<Part>& parts) {
  std::vector<Part> refined;
  for (Part& part : parts) {
    const auto split = part.is_ragged() ? order_by_length : split_by_offsets;
    std::ranges::move(split(std::move(part)), std::back_inserter(refined));
  }
  parts = std::move(refined);
}

/// Also if its kernels have so many turns with nothing to do that their tables outgrow the graph.
bool is_too_long(const Timetable& timetable, std::size_t nodes, std::size_t most_statements) {
  std::size_t items = 0;
  std::size_t turns = 0;
  for (const Turns& kernel : timetable.stages | std::views::join) {
    items += kernel.pattern->length();
    turns += kernel.parts.size();
  }
  return items > most_statements || turns > 16 * nodes + 1'000'000;
}

Kernel build_kernel(const Analysis& analysis, const Turns& turns, const Arenas& arenas,
                    Tables& tables) {
  KernelBuilder builder;
  const ThreadSpace space(turns, tables, builder);
  SlotReader slots(analysis, space, arenas, tables, builder);
  translate_pattern(analysis, *turns.pattern, slots, tables, builder);
  return std::move(builder).finish();
}

std::vector<std::vector<std::uint32_t>> origins_of(const Turns& turns,
                                                   const ByThread<NodeRun>& nodes) {
  std::vector<std::vector<std::uint32_t>> origins;
  for (const Part* part : turns.parts) {
    if (part == nullptr) continue;
    for (const Row& row : part->rows) {
      const bool only_copies = row.member->shape->listing.items[0].is_store != 0;
      if (only_copies) continue;
      std::vector<std::uint32_t>& thread = origins.emplace_back();
      for (const NodeRun run : nodes.of(row.number())) {
        for (std::uint32_t node = run.begin; node < run.end; ++node) thread.push_back(node);
      }
    }
  }
  return origins;
}

}  // namespace

std::optional<ProgramData> build_stages(const Analysis& analysis, Staging staging, Threads threads,
                                        ProgramData program, bool per_instance,
                                        std::size_t most_statements) {
  const ByThread<NodeRun> nodes = analysis.keeps_origins ? threads.nodes : ByThread<NodeRun>();
  Grouping grouping = group_threads(analysis, staging, std::move(threads));
  staging = {};
  BlockRecycler::release();
  unify_sources(grouping);
  Patterns patterns;
  if (!patterns.add(pointers_to(grouping.groups), most_statements)) return std::nullopt;
  StagedParts stages = find_parts(grouping, patterns);

  Layout layout = lay_out(analysis.graph, grouping, stages);
  std::deque<Group> copies = add_copies(grouping, stages, layout);
  patterns.add(pointers_to(copies), std::numeric_limits<std::size_t>::max());
  for (Group& group : copies) stages[group.stage].push_back(part_of(group, patterns));
  const std::array<std::size_t, type_count> sizes = pack_regions(std::move(layout), stages);
  Arenas arenas{};
  for (std::size_t type = 0; type < type_count; ++type) {
    if (sizes[type] > 0) {
      arenas[type] = add_temporary(program, "values", static_cast<Type>(type),
                                   static_cast<std::int64_t>(sizes[type]), per_instance);
    }
  }

  std::ranges::for_each(stages, refine);
  mark_hazards(analysis.graph, stages, program);
  const Timetable timetable = share_code(stages);
  if (is_too_long(timetable, analysis.graph.size(), most_statements)) return std::nullopt;

  Tables tables(program);
  IdVector<StageId, Stage> built;
  for (const std::vector<Turns>& kernels : timetable.stages) {
    Stage stage;
    for (const Turns& turns : kernels) {
      stage.kernels.push_back(build_kernel(analysis, turns, arenas, tables));
      stage.kernels.back().per_instance = per_instance;
      if (analysis.keeps_origins) stage.kernels.back().origins = origins_of(turns, nodes);
    }
    built.add(std::move(stage));
  }
  set_stages(program, std::move(built), timetable.order);
  return program;
}

}  // namespace codegraph::detail
