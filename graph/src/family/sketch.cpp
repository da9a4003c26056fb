#include "family/sketch.hpp"

#include "family/pieces.hpp"
#include "family/repeats.hpp"

namespace codegraph::detail {

std::size_t Form::columns() const {
  std::size_t count = 0;
  for (const Source& source : sources) count += source.columns;
  for (const Nest& nest : loops | std::views::join) count += nest.columns();
  return count;
}

bool Form::operator==(const Form& other) const {
  return sources == other.sources && loops == other.loops;
}

Sketch sketch(const Analysis& analysis, const GrowingEdges& edges, const Method& method) {
  const GraphData& graph = analysis.graph;
  const Staging staging = edges.cut(analysis, method.cut);
  Components components(graph, analysis.fates, staging.stage_of);
  Grouping grouping =
      group_threads(analysis, staging, find_threads(graph, analysis.fates, components));

  constexpr std::size_t most_items = 8'000;
  std::vector<const Group*> groups;
  groups.reserve(grouping.groups.size());
  for (const Group& group : grouping.groups) groups.push_back(&group);
  Patterns patterns(method.rolling);
  if (!patterns.add(groups, most_items))
    throw Misfit(Misfit::Step::rolling, "its operations do not repeat as loops");
  const StagedParts stages = find_parts(grouping, patterns);

  Sketch result{.frame = {.arguments = graph.arguments, .sites = graph.sites}};
  for (const Argument& argument : graph.arguments) {
    result.frame.buffers.add({argument});
    result.lengths.emplace_back(static_cast<std::int64_t>(argument.size));
  }
  Codes codes(analysis, result.frame);
  Arrays arrays(analysis, grouping.computed(), method.subscripts);
  std::vector<SketchedStage> sketched;
  for (const std::vector<Part>& parts : stages) {
    if (parts.empty()) continue;
    arrays.place(parts, codes);
    sketched.push_back(find_pieces(parts, codes, arrays));
  }
  result.codes = std::move(codes).take();
  result.arrays = std::move(arrays).take();
  result.stretches = find_repeats(std::move(sketched));
  return result;
}

}  // namespace codegraph::detail
