// The order in which a program runs its stages.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include <codegraph/ir/id.hpp>

namespace codegraph::detail {

struct Step;
using Steps = std::vector<Step>;

struct Repeat {
  std::int64_t trips;
  Steps body;
};

/// Runs a stage, or repeats other steps.
struct Step {
  std::variant<StageId, Repeat> kind;
};

/// Calls `visit(stage)` for each run of a stage, in order.
template <class Visit>
void for_each_run(const Steps& steps, Visit&& visit) {
  for (const Step& step : steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step.kind)) {
      for (std::int64_t trip = 0; trip < repeat->trips; ++trip) for_each_run(repeat->body, visit);
    } else {
      visit(std::get<StageId>(step.kind));
    }
  }
}

std::vector<StageId> flatten(const Steps& steps);

/// How often each of so many stages runs.
IdVector<StageId, std::int64_t> count_runs(const Steps& steps, std::size_t stages);

/// The steps that run these stages in this order, with repeats, nested ones too, rolled up.
Steps roll_steps(std::span<const StageId> order);

/// How many there are as written, the bodies of repeats included.
std::size_t count_steps(const Steps& steps);

}  // namespace codegraph::detail
