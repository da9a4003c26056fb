#include <codegraph/function.hpp>

#include <fmt/format.h>

#include <codegraph/family_function.hpp>

#include "branches.hpp"
#include "check_call.hpp"
#include "function_state.hpp"
#include "host_calls/itinerant.hpp"
#include "host_instances.hpp"
#include "last_tally.hpp"
#include "learner.hpp"
#include "plans/router.hpp"
#include "pooled_call.hpp"
#include "report_module.hpp"
#include "report_parallelism.hpp"

namespace codegraph {
namespace detail {
namespace {

/// The device that has a call's views, or null.
Device* find_viewed(std::span<const Argument> arguments, std::span<const Passed> passed,
                    const Backend* named) {
  Device* viewed = nullptr;
  for (std::size_t at = 0; at < passed.size(); ++at) {
    const DeviceMemory* memory = passed[at].memory;
    if (memory == nullptr || memory->bytes == 0 || memory->device.get() == viewed) continue;
    if (viewed != nullptr) {
      throw Error(fmt::format(
          "argument '{}' is on {}, but an earlier one is on another device or in another context",
          arguments[at].name, memory->device->name));
    }
    viewed = memory->device.get();
    if (named != nullptr && !named->includes(viewed->name)) {
      throw Error(fmt::format("argument '{}' is on {}, but the function was compiled for {}",
                              arguments[at].name, viewed->name, named->name));
    }
  }
  return viewed;
}

/// A batch on the host that has no data, and is there to be asked about.
class ImaginedJob final : public Job {
 public:
  ImaginedJob(const Edition& edition, std::size_t count,
              std::function<void(const Choice&)> prepare = {})
      : edition_(edition), prepare_(std::move(prepare)) {
    for (const Argument& argument : edition.program().arguments) {
      passed_.push_back({.size = argument.size * (argument.is_shared() ? 1 : count),
                         .type = argument.type,
                         .is_scalar = argument.role == Role::scalar});
    }
    size = extent.count = count;
    arrays = passed_;
    usages = edition.usages;
  }

  const PlannedProgram& program() override { return edition_.planned; }
  void run(const Choice& choice) override { prepare_(choice); }

 private:
  const Edition& edition_;
  std::function<void(const Choice&)> prepare_;
  std::vector<Passed> passed_;
};

}  // namespace

class FunctionState {
 public:
  FunctionState(std::optional<Graph> graph, const Program& program, const Options& options,
                const std::optional<Membership>& membership = std::nullopt)
      : options_(options),
        membership_(membership),
        compiled_(std::make_unique<Edition>(std::move(graph),
                                            with_host_functions(program, options.host_functions),
                                            options, nullptr, membership)),
        arguments_(latest().program().arguments) {
    if (router_->named() != nullptr) last_variant();
  }

  FunctionState(const Options& options, ErasedBody body, std::span<const Example* const> examples)
      : options_(options),
        learner_(std::make_unique<Learner>(options, std::move(body), examples)),
        arguments_(learner_->arguments()) {
    if (router_->named() != nullptr) last_variant();
  }

  void call(Instances instances, std::span<Passed> passed) const {
    const std::size_t count = instances.count;
    check_call(arguments_, passed, count);
    update(last_count_, count);
    if (count == 0) {
      branches_.set_host_instances(latest().program().sites, {});
      return;
    }
    CallJob job(*this, instances, passed);
    router_->route(job);
  }

  Report report() const {
    const Variant& variant = last_variant();
    const ProgramData& program = variant.program.data();
    const Settings& settings = variant.settings;
    Report report{
        .backend = variant.backend->name,
        .device = variant.backend->description,
        .launch = {.block = settings.block, .grid = settings.grid, .tiles = settings.tiles},
        .operations = program.operations};
    router_->add_to(report);
    if (variant.note) report.notes.push_back(*variant.note);
    add_module(report, *variant.executable, last_count_);
    add_parallelism(report, variant.shape.is_large_batch ? *program.uncut : program, options_.math,
                    last_count_);
    if (!program.pooled.empty()) {
      report.notes.emplace_back(
          "there are too many arguments for a kernel, so each call copies them into a few arrays");
    }
    if (!variant.backend->members().empty() && needs_one_thread(program)) {
      report.notes.emplace_back(
          "a host function is not thread-safe, so each call runs on only one of the back ends");
    }
    tally_.add_to(report);
    branches_.add_to(report, latest().program().sites);
    if (learner_) learner_->add_to(report);
    const std::scoped_lock lock(profile_mutex_);
    report.launch_seconds = launch_seconds_;
    return report;
  }

  /// If there has been no call, this builds the kernels of a plain one.
  const Variant& last_variant() const {
    if (last_variant_.load(std::memory_order_acquire) == nullptr) {
      const Edition& edition = latest();
      ImaginedJob job(edition, 1, [&](const Choice& choice) {
        std::unique_ptr<Variant> transient;
        last_variant_ = &build(edition, {{}, 1}, choice, transient);
      });
      router_->run(job);
    }
    return *last_variant_.load(std::memory_order_acquire);
  }

  Plan plan() const {
    const Edition& edition = latest();
    if (std::optional<Plan> plan = router_->plan(&edition.planned)) return *plan;
    std::size_t bytes = 1;
    for (const Argument& argument : arguments_)
      bytes += argument.is_shared() ? 0 : argument.size * size_of(argument.type);
    constexpr std::size_t most_bytes = std::size_t{1} << 33U;
    Plan plan;
    Plan::Entry entry;
    for (std::size_t count = 1; count == 1 || count <= most_bytes / bytes;
         count = sizes_like(count)[1] + 1) {
      ImaginedJob job(edition, count);
      const Choice choice = router_->automatic().choose(job);
      if (choice.backend->name == entry.backend && choice.launch == entry.launch) continue;
      if (count > 1) plan.add(entry.first, count - 1, entry.backend, entry.launch);
      entry = {count, Plan::unbounded, choice.backend->name, choice.launch};
    }
    return plan.add(entry.first, entry.last, entry.backend, entry.launch);
  }

  Function detached_copy() const {
    Options options = options_;
    options.backend = "auto";
    options.profile = false;
    return Function(std::make_shared<FunctionState>(std::nullopt, latest().variants.program(),
                                                    options, membership_));
  }

  const Edition& latest() const { return learner_ ? learner_->latest() : *compiled_; }
  std::span<const Argument> arguments() const { return arguments_; }
  Router& router() const { return *router_; }

 private:
  class CallJob final : public Job {
   public:
    CallJob(const FunctionState& function, Instances instances, std::span<const Passed> passed)
        : function_(function), edition_(function.latest()), first_(instances.first) {
      size = extent.count = instances.count;
      arrays = passed;
      usages = edition_.usages;
      // Pooled arguments are copied from wherever they are.
      if (edition_.program().pooled.empty())
        viewed = find_viewed(function.arguments_, passed, function.router_->named());
    }

    const PlannedProgram& program() override { return edition_.planned; }

    void run(const Choice& choice) override {
      LastTally::Open tally(function_.tally_);
      const Call call{arrays,   size,  {}, nullptr, choice.launch.threads, choice.launch.chunk,
                      {first_}, &tally};
      if (has_containers(arrays)) {
        run_on_containers(call, choice);
      } else {
        function_.answer(edition_, call, choice);
      }
    }

   private:
    /// A batch that does not fit on its device streams from the host.
    void run_on_containers(Call call, const Choice& choice) {
      boost::container::small_vector<Passed, 16> placed(arrays.begin(), arrays.end());
      const std::span<Passed> all(placed.data(), placed.size());
      call.arguments = all;
      std::optional<Residence> residence;
      try {
        residence.emplace(all, usages, choice.backend->as_device());
      } catch (const NoRoom& error) {
        if (size == 1) throw Declined(error);
        residence.emplace(all, usages, nullptr);
      }
      function_.answer(edition_, call, choice);
      residence->finish();
    }

    const FunctionState& function_;
    const Edition& edition_;
    std::size_t first_;
  };

  void answer(const Edition& first, Call call, const Choice& choice) const {
    Journal journal;
    if (learner_) call.context.journal = &journal;
    const Edition* edition = &first;
    std::vector<Failure> failures = or_decline<NoRoom>([&] { return run(first, call, choice); });
    if (!failures.empty()) {
      branches_.add_failures(edition->program().sites, failures);
      if (!learner_)
        throw make_guard_error(edition->program().sites, failures, call.count, call.context.first);
      try {
        or_decline<NoRoom>([&] { learn(call, choice, edition, failures); });
      } catch (const Declined& declined) {
        throw Error(declined.what());  // Some instances have been written.
      }
    }
    branches_.set_host_instances(edition->program().sites, failures);
    if (failures.empty()) return;
    finish_on_host(learner_->body(), arguments_, call, failures,
                   choice.backend->threading != Threading::one && !learner_->needs_one_thread());
  }

  /// Runs the failures again for as long as there are editions that may pass some.
  void learn(const Call& call, const Choice& choice, const Edition*& edition,
             std::vector<Failure>& failures) const {
    // Running all again needs no second kind of kernel, but would update an argument twice, or ask
    // the host again.
    const bool updates = std::ranges::count(arguments_, Role::inout, &Argument::role) > 0;
    while (!failures.empty()) {
      const auto again_in = [&](const Edition& next) {
        Call again = call;
        if (next.program().itinerary || edition->program().itinerary ||
            (updates && failures.size() < call.count))
          again.only = failures;
        return again;
      };
      const Edition* next =
          learner_->learn(*edition, call, failures, *choice.backend, [&](const Edition& fresh) {
            with_pools(fresh, again_in(fresh), [&](const Call& direct) {
              std::unique_ptr<Variant> transient;
              build(fresh, direct, choice, transient);
            });
          });
      if (next == nullptr) return;
      edition = next;
      failures = run(*edition, again_in(*edition), choice);
    }
  }

  /// Calls `use` with the call in the form that an edition's kernels take.
  template <class Use>
  static void with_pools(const Edition& edition, const Call& call, Use use) {
    if (edition.program().pooled.empty()) {
      use(call);
      return;
    }
    const PooledCall pooled(edition.program(), call.arguments, call.count);
    Call direct = call;
    direct.arguments = pooled.arguments();
    use(direct);
    pooled.write_back();
  }

  const Variant& build(const Edition& edition, const Call& call, const Choice& choice,
                       std::unique_ptr<Variant>& transient) const {
    return or_decline([&]() -> const Variant& {
      return edition.variants.choose(call, *choice.backend,
                                     settings_for(choice.launch, settings_of(options_)), transient);
    });
  }

  std::vector<Failure> run(const Edition& edition, const Call& call, const Choice& choice) const {
    std::vector<Failure> failures;
    with_pools(edition, call, [&](const Call& direct) {
      std::unique_ptr<Variant> transient;
      const Variant& variant = build(edition, direct, choice, transient);
      if (!transient) update(last_variant_, &variant);
      failures = options_.profile ? run_and_time(*variant.executable, direct)
                                  : variant.executable->run(direct);
    });
    return failures;
  }

  std::vector<Failure> run_and_time(const Executable& executable, Call call) const {
    std::vector<double> seconds(executable.module.launches.size());
    call.launch_seconds = &seconds;
    std::vector<Failure> failures = executable.run(call);
    const std::scoped_lock lock(profile_mutex_);
    launch_seconds_ = std::move(seconds);
    return failures;
  }

  Options options_;
  std::optional<Membership> membership_;
  std::unique_ptr<Edition> compiled_;  ///< Unless it came from `jit`, and so has a learner.
  std::unique_ptr<Learner> learner_;
  std::span<const Argument> arguments_;

  mutable std::atomic<const Variant*> last_variant_ = nullptr;
  mutable std::atomic<std::size_t> last_count_ = 1;
  mutable BranchLog branches_;
  mutable LastTally tally_;
  mutable std::mutex profile_mutex_;
  mutable std::vector<double> launch_seconds_;
  std::shared_ptr<Router> router_ = std::make_shared<Router>(options_.backend);
};

const PlannedProgram& planned_program_of(const Function& function) {
  return function.state().latest().planned;
}

Function detached_copy_of(const Function& function) { return function.state().detached_copy(); }

void call(const FunctionState& function, Instances instances, std::span<Passed> arguments) {
  function.call(instances, arguments);
}

std::shared_ptr<const FunctionState> jit(const Options& options, ErasedBody body,
                                         std::span<const Example* const> examples) {
  return std::make_shared<FunctionState>(options, std::move(body), examples);
}

}  // namespace detail

const detail::FunctionState& Function::state() const {
  if (!state_) throw Error("the function is empty: assign it the result of compile or jit");
  return *state_;
}

void Function::apply(Instances instances, std::span<DynamicArray> arguments) const {
  std::vector<detail::Passed> passed = detail::pass_arrays(state().arguments(), arguments);
  state().call(instances, passed);
}

std::span<const Argument> Function::arguments() const { return state().arguments(); }

Report Function::report() const { return state().report(); }

void Function::set_plan(const Plan& plan) const { state().router().set_plan(plan); }

Plan Function::plan() const { return state().plan(); }

Graph Function::graph() const {
  const std::optional<Graph>& graph = state().latest().graph;
  if (!graph) throw Error("the function has no graph, since it was compiled from a program");
  return *graph;
}

std::string Function::source() const { return state().last_variant().executable->module.source; }

Function FamilyFunction::at(const Sizes& sizes) const {
  return Function(std::make_shared<detail::FunctionState>(std::nullopt, kernels_->family.at(sizes),
                                                          kernels_->options,
                                                          detail::Membership{kernels_, sizes}));
}

Function compile(const Program& program, const Options& options) {
  return Function(std::make_shared<detail::FunctionState>(std::nullopt, program, options));
}

Function compile(const Graph& graph, const Options& options) {
  return Function(std::make_shared<detail::FunctionState>(
      graph, lower(graph, options.tracing.on_progress), options));
}

}  // namespace codegraph
