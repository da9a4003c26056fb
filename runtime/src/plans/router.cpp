#include "plans/router.hpp"

#include <fmt/format.h>

#include "plans/kept.hpp"
#include "plans/spelling.hpp"
#include "plans/whereabouts.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {

Router::Router(const std::string& backend) {
  if (backend != "auto") named_ = &backends_.get(backend);
}

void Router::run(Job& job) {
  for (Choice choice = choose(job);;) {
    update(last_chooser_, choice.chooser);
    update(last_threads_, choice.launch.threads);
    update(last_chunk_, choice.launch.chunk);
    try {
      job.run(choice);
      return;
    } catch (const Declined& declined) {
      if (choice.is_users() || job.viewed != nullptr ||
          choice.backend->name == automatic_order.back())
        throw Error(declined.what());
      choice = automatic_.instead_of(choice, job, declined);
    }
  }
}

Choice Router::choose(Job& job) {
  if (const Routes* routes = routes_.load(std::memory_order_acquire))
    return follow(*routes, job, Chooser::plan);
  if (named_ != nullptr) return {job.viewed != nullptr ? job.viewed : named_};

  const Routes& kept = kept_routes(job.program(), has_containers(job.arrays));
  update(last_kept_, &kept);
  if (kept.plan.entries().empty()) return automatic_.choose(job);
  try {
    const Choice choice = follow(kept, job, Chooser::kept_plan);
    return automatic_.has_given_up_on(*choice.backend) ? automatic_.choose(job) : choice;
  } catch (const Error& error) {
    automatic_.note_skipped("the kept plan", error.what());
    return automatic_.choose(job);
  }
}

Choice Router::follow(const Routes& routes, Job& job, Chooser chooser) {
  Data data = job.viewed != nullptr ? Data::on_device : Data::on_host;
  if (job.viewed == nullptr && !routes.plan.entries(Data::on_device).empty() &&
      has_containers(job.arrays))
    data = Whereabouts(job).data();
  const Route& route = routes.at(job.size, data);
  const LaunchOptions& launch = route.entry.launch;
  if (route.is_automatic) {
    Choice choice = automatic_.choose(job);
    choice.launch.tiles = launch.tiles;
    return choice;
  }
  Backend& backend = route.backend(backends_);
  const bool is_held = job.viewed != nullptr && !backend.includes(job.viewed->name);
  update(was_held_by_views_, is_held);
  return {job.viewed != nullptr ? job.viewed : &backend, is_held ? LaunchOptions() : launch,
          chooser};
}

const Routes& Router::find_kept_routes(const PlannedProgram& program, bool has_containers) {
  std::optional<Plan> plan;
  try {
    if (are_plans_kept()) {
      const std::string key =
          program_key(program.original.data(), program.forecast.settings().math);
      plan =
          find_kept_plan(key, has_containers ? PlanScope::own_containers : PlanScope::own_arrays);
      if (!plan) plan = find_kept_plan(key, PlanScope::anywhere);
    }
  } catch (const Error& error) {
    automatic_.note_skipped("the kept plan", error.what());
  }
  const Routes& routes = remember(plan.value_or(Plan()));
  program.kept[has_containers ? 1 : 0].store(&routes, std::memory_order_release);
  return routes;
}

const Routes& Router::remember(Plan plan) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(all_routes_, plan, &Routes::plan);
  return found != all_routes_.end() ? *found : all_routes_.emplace_back(std::move(plan));
}

void Router::set_plan(const Plan& plan) {
  if (plan == Plan()) {
    routes_.store(nullptr, std::memory_order_release);
    return;
  }
  plan.check();
  const Routes& routes = remember(plan);
  for (const Data data : {Data::on_host, Data::on_device}) {
    for (const Route& route : routes.all(data)) {
      try {
        if (!route.is_automatic) route.backend(backends_);
      } catch (const Error& error) {
        throw Error(fmt::format("the plan's entry for {}: {}",
                                spell_sizes(route.entry.first, route.entry.last), error.what()));
      }
    }
  }
  routes_.store(&routes, std::memory_order_release);
}

std::optional<Plan> Router::plan(const PlannedProgram* program) {
  if (const Routes* routes = routes_.load(std::memory_order_acquire)) return routes->plan;
  if (named_ != nullptr) return Plan().add(1, Plan::unbounded, named_->name);
  const Routes* kept = program != nullptr ? &kept_routes(*program, false) : last_kept_.load();
  if (kept == nullptr || kept->plan.entries().empty()) return std::nullopt;
  return kept->plan;
}

void Router::add_to(Report& report) const {
  constexpr std::array<std::string_view, 6> choosers{"the options",
                                                     "the plan",
                                                     "the plan that tuning kept",
                                                     "the cost model",
                                                     "the cost model, not calibrated",
                                                     "the tuner"};
  const Chooser chooser = last_chooser_;
  report.chosen_by = choosers[static_cast<std::size_t>(chooser)];
  report.launch.threads = last_threads_;
  report.launch.chunk = last_chunk_;

  std::vector<std::string> notes = automatic_.notes();
  if (const std::size_t most = available_threads(); std::cmp_greater(report.launch.threads, most)) {
    notes.push_back(fmt::format("the plan asks for {} threads, but only {} may run here",
                                report.launch.threads, most));
  }
  if (was_held_by_views_ && (chooser == Chooser::plan || chooser == Chooser::kept_plan))
    notes.emplace_back(
        "the plan names another back end, but a call with views runs where they are");
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
}

}  // namespace codegraph::detail
