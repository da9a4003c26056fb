#include <codegraph/tune.hpp>

#include <fmt/format.h>

#include "check_call.hpp"
#include "function_state.hpp"
#include "tuning/function_trials.hpp"
#include "tuning/search.hpp"

namespace codegraph {
namespace detail {
namespace {

/// A plan that cannot be kept is still worth having.
void keep(Tuning& tuning, std::string_view key, PlanScope scope, const Plan& plan) {
  try {
    keep_plan(key, scope, plan);
  } catch (const Error& error) {
    const std::string note = fmt::format("the plan was not kept: {}", error.what());
    if (std::ranges::count(tuning.notes, note) == 0) tuning.notes.push_back(note);
  }
}

/// It runs a copy, so that the function is not left with every candidate's kernels.
Tuning tune_on(tuner::FunctionTrials& trials, const Function& function,
               const TuneOptions& options) {
  const Function copy = detached_copy_of(function);
  Tuning tuning =
      tuner::search([&](std::size_t count, Device* gpu) { return trials.make(copy, count, gpu); },
                    true, options)
          .tuning;
  if (trials.failing() > 0) {
    tuning.notes.push_back(
        fmt::format("up to {:.3g}% of a batch failed a guard, so its times may mislead: give a "
                    "sample of real data",
                    100 * trials.failing()));
  }
  function.set_plan(tuning.plan);
  const PlannedProgram& program = planned_program_of(function);
  if (options.keep)
    keep(tuning, program_key(program.original.data(), program.forecast.settings().math),
         PlanScope::anywhere, tuning.plan);
  return tuning;
}

}  // namespace

Tuning tune(const Function& function, const TuneOptions& options, std::size_t count,
            std::span<Passed> sample) {
  tuner::FunctionTrials trials(function.arguments(), count, sample);
  // So that `jit` learns the sample's paths.
  if (!planned_program_of(function).forecast.program().sites.empty())
    trials.make(function, count, nullptr).run();
  return tune_on(trials, function, options);
}

Tuning tune(const std::function<std::function<void()>(std::size_t)>& prepare,
            const TuneOptions& options) {
  auto [tuning, members] = tuner::search(
      [&](std::size_t size, Device*) { return tuner::Trial{prepare(size)}; }, false, options);
  for (std::size_t at = 0; at < members.size(); ++at) {
    for (const std::weak_ptr<Router>& known : members[at].routers) {
      if (const std::shared_ptr<Router> router = known.lock()) router->set_plan(tuning.plans[at]);
    }
    for (const auto& [key, scope] : members[at].programs) {
      if (options.keep) keep(tuning, key, scope, tuning.plans[at]);
    }
  }
  return std::move(tuning);
}

}  // namespace detail

Tuning tune(const Function& function, const TuneOptions& options) {
  detail::tuner::FunctionTrials trials(function.arguments(), options.seed);
  return detail::tune_on(trials, function, options);
}

Tuning tune(const Function& function, const TuneOptions& options, std::size_t count,
            std::span<const DynamicArray> sample) {
  std::vector<detail::Passed> passed = detail::pass_arrays(
      function.arguments(), {const_cast<DynamicArray*>(sample.data()), sample.size()});
  return detail::tune(function, options, count, passed);
}

}  // namespace codegraph
