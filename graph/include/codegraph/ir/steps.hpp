// The order in which a program runs its stages.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include <codegraph/ir/amount.hpp>
#include <codegraph/ir/id.hpp>

namespace codegraph::detail {

struct Step;
using Steps = std::vector<Step>;

struct Repeat {
  Amount trips;
  Steps body;

  /// Whether no trip touches what another stores. Only a CPU's module has such, and no file does.
  bool is_parallel = false;
};

/// Each of these temporaries takes the memory of the one before it, and the first that of the last.
/// So an array that is computed again and again keeps its latest few versions, newest first.
struct Rotation {
  std::vector<BufferId> buffers;

  /// Of anything that is kept for each buffer, by its number.
  template <class Memories>
  void apply(Memories& memories) const {
    for (std::size_t at = buffers.size() - 1; at > 0; --at)
      std::swap(memories[index_of(buffers[at])], memories[index_of(buffers[at - 1])]);
  }
};

/// Runs a stage, repeats other steps, or rotates buffers.
struct Step {
  std::variant<StageId, Repeat, Rotation> kind;
};

/// Calls `run(stage)` and `rotate(rotation)` as the steps would, which must all be fixed.
template <class Run, class Rotate>
void for_each_run(std::span<const Step> steps, Run&& run, Rotate&& rotate) {
  for (const Step& step : steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step.kind)) {
      for (std::int64_t trip = 0; trip < repeat->trips.fixed(); ++trip)
        for_each_run(repeat->body, run, rotate);
    } else if (const auto* rotation = std::get_if<Rotation>(&step.kind)) {
      rotate(*rotation);
    } else {
      run(std::get<StageId>(step.kind));
    }
  }
}

template <class Run>
void for_each_run(std::span<const Step> steps, Run&& run) {
  for_each_run(steps, run, [](const Rotation&) {});
}

/// Calls `visit(step, runs)` on each step as written, those in repeats too. `runs` is how often it
/// runs at typical sizes.
void for_each_step(std::span<const Step> steps,
                   const std::function<void(const Step&, std::int64_t)>& visit,
                   std::int64_t runs = 1);

/// The same steps, with each run of a stage replaced by runs of others, perhaps none.
Steps replace_runs(std::span<const Step> steps,
                   const std::function<std::vector<StageId>(StageId)>& replace);

/// The steps at some sizes, less the repeats that then have no trips.
Steps steps_at(std::span<const Step> steps, std::span<const Amount> sizes);

std::vector<StageId> flatten(const Steps& steps);

/// How often each of so many stages runs, at typical sizes.
IdVector<StageId, std::int64_t> count_runs(std::span<const Step> steps, std::size_t stages);

/// Of all stages together.
std::size_t count_all_runs(std::span<const Step> steps);

/// The steps that run these stages in this order, with repeats, nested ones too, rolled up.
Steps roll_steps(std::span<const StageId> order);

/// How many there are as written, the bodies of repeats included.
std::size_t count_steps(const Steps& steps);

}  // namespace codegraph::detail
