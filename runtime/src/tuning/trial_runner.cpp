#include "tuning/trial_runner.hpp"

#include "cpu/host_cpu.hpp"
#include "plans/whereabouts.hpp"
#include "system/scoped_value.hpp"
#include "system/stopwatch.hpp"
#include "tuning/verification.hpp"

namespace codegraph::detail::tuner {
namespace {

/// Gives `handle` the calls of this thread while it lives, but for those that a call itself makes.
template <class Handle>
class Interception final : public Interceptor {
 public:
  explicit Interception(Handle handle) : handle_(std::move(handle)) {}

  void take(Router& router, Job& job) override {
    if (is_inside_) {
      router.run(job);
      return;
    }
    const ScopedValue inside(is_inside_, true);
    handle_(router, job);
  }

 private:
  Handle handle_;
  bool is_inside_ = false;
};

/// A trial must go on whatever a candidate does, so a call that is declined runs as it usually
/// would.
template <class Attempt>
void attempt_or_run(Router& router, Job& job, std::string& fault, Attempt attempt) {
  try {
    if (fault.empty()) {
      attempt();
      return;
    }
  } catch (const Declined& declined) {
    fault = declined.what();
  }
  router.run(job);
}

Choice choice_for(const Gene& gene, Router& router, const Job& job) {
  if (job.viewed == nullptr)
    return {&router.backends().get(gene.backend), gene.launch, Chooser::tuner};
  return {job.viewed, job.viewed->name == gene.backend ? gene.launch : LaunchOptions(),
          Chooser::tuner};
}

/// As `time_typically`, with a reset before each run that is not timed.
double time_afresh(const std::function<void()>& run, const std::function<void()>& reset,
                   double seconds) {
  run();
  std::vector<double> samples;
  for (const Stopwatch clock; samples.empty() || clock.seconds() < seconds;) {
    reset();
    samples.push_back(time_on_host(run));
  }
  return median_of(std::move(samples));
}

}  // namespace

const TrialRunner::Seat& TrialRunner::seat_of(Router& router, Job& job) {
  const PlannedProgram& program = job.program();
  const bool containers = has_containers(job.arrays);
  Seat& seat = seats_[{&router, &program, containers}];
  if (!seat.router.expired()) return seat;

  const std::string key = program_key(program.original.data(), program.forecast.settings().math);
  const auto has_router = [&](const Member& one) {
    return std::ranges::any_of(one.routers,
                               [&](const auto& known) { return known.lock().get() == &router; });
  };
  auto member = std::ranges::find_if(members_, has_router);
  if (member == members_.end()) {
    member = std::ranges::find(members_, key, &Member::key);
    if (member == members_.end()) member = members_.insert(member, {key});
    member->routers.push_back(router.weak_from_this());
  }
  member->programs.emplace(key, containers ? PlanScope::own_containers : PlanScope::own_arrays);
  member->is_tiled =
      member->is_tiled || program.forecast.demand(host_cpu().target, job.extent).is_tiled;
  seat = {router.weak_from_this(), static_cast<std::size_t>(member - members_.begin()), key};
  return seat;
}

Choice TrialRunner::reference_for(Router& router, Job& job) const {
  constexpr double longest_to_interpret = 0.05;
  Backend& interpreter = router.backends().get("interpreter");
  if (router.automatic().seconds_on(interpreter, job) < longest_to_interpret) return {&interpreter};
  if (job.viewed != nullptr) return {job.viewed};
  for (const std::string_view name : {"openmp", "serial"}) {
    try {
      if (!distrusted_.contains(name)) return {&router.backends().get(name)};
    } catch (const Error&) {
      break;
    }
  }
  return {&interpreter};
}

Scouting TrialRunner::scout(const Trial& trial) {
  struct Seen {
    Gene best;
    std::vector<double> seconds;  ///< On each back end.
  };
  Scouting found;
  std::map<const Seat*, Seen> seen;
  const auto look_at = [&](Router& router, Job& job, std::size_t member) {
    const auto put = [&](auto& list, const auto& value) {
      list.resize(std::max(list.size(), member + 1), value);
      list[member] = value;
    };
    Seen one;
    for (const std::shared_ptr<Backend>& backend : backends_) {
      const Gene gene{backend->name, router.automatic().choose_on(*backend, job).launch};
      put(found.backends[backend->name].genes, gene);
      one.seconds.push_back(router.automatic().seconds_on(*backend, job));
      if (one.seconds.back() == std::ranges::min(one.seconds)) one.best = gene;
    }
    put(found.best, one.best);
    found.sizes.resize(found.best.size());
    return one;
  };
  std::string fault;
  const Interception interception([&](Router& router, Job& job) {
    const Seat& seat = seat_of(router, job);
    auto entry = seen.find(&seat);
    if (entry == seen.end()) {
      entry = seen.emplace(&seat, look_at(router, job, seat.member)).first;
      const Forecast& forecast = job.program().forecast;
      found.compilations.push_back(
          {seat.member,
           seat.key,
           forecast.shared_program(),
           forecast.settings(),
           {forecast.usual_shape(job.extent, false), forecast.usual_shape(job.extent, true)}});
    }
    found.sizes[seat.member] = std::max(found.sizes[seat.member], job.size);
    found.bytes = std::max(found.bytes, Whereabouts(job).bytes());
    for (std::size_t at = 0; at < backends_.size(); ++at)
      found.backends[backends_[at]->name].seconds += entry->second.seconds[at];
    attempt_or_run(router, job, fault,
                   [&] { job.run(choice_for(entry->second.best, router, job)); });
  });
  trial.run();
  return found;
}

TrialRunner::Outcome TrialRunner::time(const Trial& trial, const Candidate& candidate,
                                       double seconds) {
  Outcome outcome;
  std::vector<Device*> devices;
  if (trial.reset) trial.reset();
  const Interception interception([&](Router& router, Job& job) {
    const Choice choice = choice_for(candidate.of(seat_of(router, job).member), router, job);
    Device* device = choice.backend->as_device();
    if (device != nullptr && !device->is_borrowed() && std::ranges::count(devices, device) == 0)
      devices.push_back(device);
    attempt_or_run(router, job, outcome.fault, [&] { job.run(choice); });
  });
  const auto run = [&] {
    trial.run();
    for (Device* device : devices) device->synchronize();
  };
  outcome.seconds = trial.needs_fresh_data ? time_afresh(run, trial.reset, seconds)
                                           : time_typically(run, 1, seconds);
  return outcome;
}

TrialRunner::Outcome TrialRunner::verify(const Trial& trial, const Candidate& candidate) {
  Outcome outcome;
  std::set<const Seat*> seen;
  if (trial.reset) trial.reset();
  const Interception interception([&](Router& router, Job& job) {
    const Seat& seat = seat_of(router, job);
    const Choice choice = choice_for(candidate.of(seat.member), router, job);
    attempt_or_run(router, job, outcome.fault, [&] {
      if (!seen.insert(&seat).second) {
        job.run(choice);
      } else if (auto difference =
                     find_difference(job, choice, reference_for(router, job), tolerance_)) {
        outcome = {0, std::move(*difference), true};
      }
    });
  });
  trial.run();
  return outcome;
}

}  // namespace codegraph::detail::tuner
