#include "tuning/pruner.hpp"

#include <fmt/format.h>

#include "cpu/host_cpu.hpp"
#include "plans/spelling.hpp"

namespace codegraph::detail::tuner {
namespace {

std::size_t hash_of_source(const Program& program, const Build& build) {
  if (explain_if_too_long(program.data(), *build.backend)) return 0;
  // The runtime chooses the shapes of these, so they count as different whenever their options do.
  if (program.data().itinerary || !build.backend->members().empty()) {
    const Settings& settings = build.settings;
    return std::hash<std::string>()(spell_choice(
        "", {.block = settings.block, .grid = settings.grid, .tiles = settings.tiles}));
  }
  const Device* device = build.backend->as_device();
  try {
    const Module module =
        generate(program.data(), device != nullptr ? device->target() : host_cpu().target,
                 build.settings, build.shape);
    std::string text = module.source;
    for (const Launch& launch : module.launches)
      text += fmt::format(" {} {}", launch.block, launch.most_blocks);
    return std::hash<std::string>()(text);
  } catch (const InternalError&) {
    throw;
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace

Candidate Pruner::prune(const Scouting& scouting, const Candidate& candidate) {
  std::vector<Gene> genes;
  for (std::size_t member = 0; member < scouting.best.size(); ++member) {
    Gene& gene = genes.emplace_back(candidate.of(member));
    LaunchOptions& launch = gene.launch;
    const auto try_without = [&]<class Option>(Option& option) {
      if (option == Option()) return;
      const std::vector<std::size_t> with = hashes_of(scouting, member, gene);
      const Option kept = std::exchange(option, Option());
      if (hashes_of(scouting, member, gene) != with) option = kept;
    };
    Tiles& tiles = launch.tiles;
    try_without(tiles);
    try_without(tiles.tiling);
    for (int* number : {&tiles.rows, &tiles.columns, &tiles.depth, &tiles.register_rows,
                        &tiles.register_columns, &tiles.stencil_rows, &launch.block, &launch.grid})
      try_without(*number);
  }
  return Candidate(std::move(genes));
}

std::vector<std::size_t> Pruner::hashes_of(const Scouting& scouting, std::size_t member,
                                           const Gene& gene) {
  std::vector<std::size_t> hashes;
  for (const Compilation& one : scouting.compilations) {
    if (one.member != member) continue;
    const Build build = one.with(gene, backends_);
    auto found =
        std::ranges::find(known_, build, [](const auto& entry) -> auto& { return entry.first; });
    if (found == known_.end())
      found = known_.emplace(found, build, hash_of_source(one.program, build));
    hashes.push_back(found->second);
  }
  return hashes;
}

}  // namespace codegraph::detail::tuner
