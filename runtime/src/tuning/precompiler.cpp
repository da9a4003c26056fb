#include "tuning/precompiler.hpp"

#include "host_instances.hpp"
#include "kernel_cache.hpp"

namespace codegraph::detail::tuner {

void Precompiler::add(const Scouting& scouting, const Candidate& candidate) {
  for (const Compilation& one : scouting.compilations) {
    const Gene& gene = candidate.of(one.member);
    Backend* backend = std::ranges::find(backends_, gene.backend, [](const auto& known) {
                         return known->name;
                       })->get();
    const Step step{backend, one.key, settings_for(gene.launch, one.settings),
                    one.shapes[backend->as_device() != nullptr ? 1 : 0]};
    if (std::ranges::count(known_, step) > 0 || explain_if_too_long(one.program.data(), *backend))
      continue;
    known_.push_back(step);
    waiting_.emplace_back(step, one.program);
  }
}

void Precompiler::add_larger(const Scouting& scouting, const Candidate& candidate) {
  constexpr std::size_t many_cores = 8;
  if (available_threads() < many_cores) return;
  Scouting larger;
  for (Compilation one : scouting.compilations) {
    const ProgramData& program = one.program.data();
    for (CallShape& shape : one.shapes) shape.batched = program.open_sizes == 0;
    larger.compilations.push_back(one);
    for (CallShape& shape : one.shapes) shape.is_large_batch = program.uncut != nullptr;
    larger.compilations.push_back(one);
    one.shapes.front().exceeds_cache = true;
    larger.compilations.push_back(one);
  }
  add(larger, candidate);
}

void Precompiler::run(const std::function<bool()>& has_time) {
  const std::vector<std::pair<Step, Program>> steps = std::exchange(waiting_, {});
  if (steps.size() < 2 || !find_cache_directory()) return;
  run_on_all_cores(steps.size(), [&](std::size_t at) {
    const auto& [step, program] = steps[at];
    try {
      if (has_time()) step.backend->build(program, step.settings, step.shape);
    } catch (const Error&) {
      return;  // The trial will meet it again, and say so.
    }
  });
}

}  // namespace codegraph::detail::tuner
