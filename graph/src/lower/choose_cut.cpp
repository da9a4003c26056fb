#include "lower/choose_cut.hpp"

#include <algorithm>
#include <cmath>

#include "lower/build_stages.hpp"
#include "lower/staging/ranking.hpp"
#include "lower/staging/regions.hpp"

namespace codegraph::detail {
namespace {

/// Threads no longer than this, or at least so many, leave nothing for a cut to find.
constexpr std::size_t nodes_of_a_short_thread = 256;
constexpr std::size_t ample_threads = 4096;

/// Lengths of code: one that is no reason to look further, one that every back end compiles, and
/// one past which none does.
constexpr std::size_t short_code = 2'000;
constexpr std::size_t tolerable_code = 8'000;
constexpr std::size_t hopeless_code = 40'000;

/// A graph larger than this is not one of very many instances.
constexpr std::size_t nodes_of_a_small_instance = 200'000;

Estimate estimate_uncut(const GraphData& graph, const Threads& threads) {
  double work = 0;
  double longest = 0;
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    std::size_t cost = 0;
    for (const NodeRun run : threads.nodes.of(thread)) {
      for (std::uint32_t node = run.begin; node < run.end; ++node)
        cost += info(graph.operations[node].op()).cost;
    }
    work += static_cast<double>(cost);
    longest = std::max(longest, static_cast<double>(cost));
  }
  Estimate estimate;
  estimate.add_stage(work, longest);
  return estimate;
}

bool is_parallel_enough(const GraphData& graph, const Threads& threads) {
  std::size_t longest = 0;
  for (std::size_t thread = 0; thread < threads.size(); ++thread)
    longest = std::max(longest, threads.count_nodes(thread));
  return longest <= nodes_of_a_short_thread ||
         (threads.size() >= ample_threads && longest <= graph.size() / 16);
}

class Chooser {
 public:
  Chooser(Analysis& analysis, const ProgramData& program, bool per_instance,
          ProgressMeter& progress)
      : analysis_(analysis),
        graph_(analysis.graph),
        base_(program),
        per_instance_(per_instance),
        progress_(progress) {}

  ProgramData choose(Threads threads) && {
    const Estimate uncut = estimate_uncut(graph_, threads);
    if (is_parallel_enough(graph_, threads) && consider({}, std::exchange(threads, {})))
      return take_best();
    threads = {};

    progress_.enter(Phase::staging);
    analysis_.marks = find_chains(graph_, analysis_.fates);
    try_cuts(uncut);
    if (!best_) best_ = build_uncut(std::numeric_limits<std::size_t>::max());
    if (per_instance_ && best_ && count_steps(best_->steps) > 1) keep_uncut(*best_);
    return take_best();
  }

 private:
  ProgramData take_best() { return std::move(best_).value_or(ProgramData()); }

  void try_cuts(const Estimate& uncut) {
    std::vector<Candidate> candidates = rank_cuts(analysis_, uncut, progress_);
    const double least_time = candidates.front().time;
    for (Candidate& candidate : candidates) {
      // Code that every back end compiles is not traded for a far slower program.
      const auto is_too_slow = [&](double time) {
        return best_ && length_of(*best_) <= tolerable_code && time > 8 * least_time;
      };
      if (std::isfinite(candidate.time) && is_too_slow(candidate.time)) continue;
      Staging staging = candidate.staging ? std::move(*candidate.staging) : candidate.make();
      if (is_too_slow(staging.estimate.time())) continue;
      join_regions(graph_, analysis_.fates, staging);
      Threads threads = threads_of(staging);
      if (consider(std::move(staging), std::move(threads))) return;
    }
  }

  void keep_uncut(ProgramData& program) {
    if (graph_.size() > nodes_of_a_small_instance) return;
    std::optional<ProgramData> uncut = build_uncut(tolerable_code);
    if (uncut && length_of(*uncut) <= tolerable_code)
      program.uncut = std::make_shared<ProgramData>(std::move(*uncut));
  }

  Threads threads_of(Staging& staging) const {
    Components components = staging.roots.empty()
                                ? Components(graph_, analysis_.fates, staging.stage_of)
                                : Components(std::exchange(staging.roots, {}));
    return find_threads(graph_, analysis_.fates, components);
  }

  std::optional<ProgramData> build_uncut(std::size_t most_statements) const {
    Staging whole;
    return build({}, threads_of(whole), most_statements);
  }

  std::optional<ProgramData> build(Staging staging, Threads threads,
                                   std::size_t most_statements) const {
    progress_.enter(Phase::building);
    return build_stages(analysis_, std::move(staging), std::move(threads), base_, per_instance_,
                        most_statements);
  }

  /// Ways come fastest first, so a later one is taken only for much shorter code. Returns whether
  /// the best so far will do.
  bool consider(Staging staging, Threads threads) {
    std::optional<ProgramData> program =
        build(std::move(staging), std::move(threads), hopeless_code);
    if (program) {
      const std::size_t so_far = best_ ? length_of(*best_) : 0;
      if (!best_ || length_of(*program) * (so_far > tolerable_code ? 1 : 2) < so_far)
        best_ = std::move(program);
    }
    return best_ && length_of(*best_) <= short_code;
  }

  Analysis& analysis_;
  const GraphData& graph_;
  const ProgramData& base_;
  bool per_instance_;
  ProgressMeter& progress_;
  std::optional<ProgramData> best_;
};

}  // namespace

ProgramData lower_with_best_cut(Analysis& analysis, Threads threads, const ProgramData& program,
                                bool per_instance, ProgressMeter& progress) {
  return Chooser(analysis, program, per_instance, progress).choose(std::move(threads));
}

}  // namespace codegraph::detail
