#include "tuning/precompiler.hpp"

#include "kernel_cache.hpp"
#include "system/threads.hpp"

namespace codegraph::detail::tuner {

void Precompiler::add(const Scouting& scouting, const Candidate& candidate) {
  for (const Compilation& one : scouting.compilations) {
    const Build build = one.with(candidate.of(one.member), backends_);
    if (std::ranges::count(known_, build) > 0 ||
        explain_if_too_long(one.program.data(), *build.backend))
      continue;
    known_.push_back(build);
    waiting_.emplace_back(build, one.program);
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
  const std::vector<std::pair<Build, Program>> builds = std::exchange(waiting_, {});
  if (builds.size() < 2 || !find_cache_directory()) return;
  run_on_threads(available_threads(), builds.size(), [&](std::size_t at) {
    const auto& [build, program] = builds[at];
    try {
      if (has_time()) build.backend->build(program, build.settings, build.shape);
    } catch (const Error&) {
      return;  // The trial will meet it again, and say so.
    }
  });
}

}  // namespace codegraph::detail::tuner
