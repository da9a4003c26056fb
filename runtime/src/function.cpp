#include <codegraph/function.hpp>

#include <fmt/format.h>

#include <codegraph/family_function.hpp>

#include "branches.hpp"
#include "check_call.hpp"
#include "host_instances.hpp"
#include "learner.hpp"
#include "pooled_call.hpp"
#include "report_module.hpp"
#include "report_parallelism.hpp"

namespace codegraph {
namespace detail {
namespace {

/// Callers on many threads mostly have nothing new to say, and then share the cache line in peace.
template <class T>
void update(std::atomic<T>& latest, T value) {
  if (latest.load(std::memory_order_relaxed) != value)
    latest.store(value, std::memory_order_release);
}

}  // namespace

class FunctionState {
 public:
  FunctionState(std::optional<Graph> graph, Program program, const Options& options,
                std::optional<Membership> membership = std::nullopt)
      : options_(options),
        compiled_(std::make_unique<Edition>(std::move(graph), std::move(program), options, nullptr,
                                            std::move(membership))),
        arguments_(latest().program().arguments) {}

  FunctionState(const Options& options, ErasedBody body, std::span<const Example* const> examples)
      : options_(options),
        learner_(std::make_unique<Learner>(options, std::move(body), examples)),
        arguments_(learner_->arguments()) {}

  void call(std::size_t count, std::span<Passed> passed) const {
    check_call(arguments_, passed, count);
    update(last_count_, count);
    if (!has_containers(passed)) {
      answer({passed, count});
      return;
    }
    const Usages usages = find_usages();
    const std::span<const Usage> uses(usages.data(), usages.size());
    const std::shared_ptr<Backend> backend =
        latest().variants.backend_for_containers({passed, count}, uses);
    std::optional<Residence> residence;
    try {
      residence.emplace(passed, uses, backend->as_device());
    } catch (const Error&) {
      if (options_.backend != "auto") throw;
      residence.emplace(passed, uses, nullptr);
    }
    answer({passed, count});
    residence->finish();
  }

  Report report() const {
    const Variant& variant = last_variant();
    const ProgramData& program = variant.program.data();
    Report report{.backend = variant.backend->name,
                  .device = variant.backend->description,
                  .operations = program.operations,
                  .notes = variant.notes};
    add_module(report, *variant.executable, last_count_);
    add_parallelism(report, variant.shape.is_large_batch ? *program.uncut : program, options_.math,
                    last_count_);
    if (!program.pooled.empty()) {
      report.notes.emplace_back(
          "there are too many arguments for a kernel, so each call copies them into a few arrays");
    }
    branches_.add_to(report, latest().program().sites);
    if (learner_) learner_->add_to(report);
    const std::scoped_lock lock(profile_mutex_);
    report.launch_seconds = launch_seconds_;
    return report;
  }

  const Variant& last_variant() const { return *last_variant_.load(std::memory_order_acquire); }
  const Edition& latest() const { return learner_ ? learner_->latest() : *compiled_; }
  std::span<const Argument> arguments() const { return arguments_; }

 private:
  using Usages = boost::container::small_vector<Usage, 16>;

  /// An instance that fails a guard leaves its outputs as they were.
  Usages find_usages() const {
    const ProgramData& program = latest().program();
    const bool runs_all = program.sites.empty() && program.pooled.empty();
    Usages usages;
    for (const Argument& argument : arguments_) {
      const bool is_replaced = runs_all && argument.role == Role::out &&
                               program.buffers[static_cast<BufferId>(usages.size())].is_overwritten;
      const Usage if_written = is_replaced ? Usage::replaces : Usage::updates;
      usages.push_back(argument.is_written() ? if_written : Usage::reads);
    }
    return usages;
  }

  void answer(const Call& call) const {
    const Edition* edition = &latest();
    std::vector<Failure> failures = call.count > 0 ? run(*edition, call) : std::vector<Failure>();
    if (!failures.empty()) {
      branches_.add_failures(edition->program().sites, failures);
      if (!learner_) throw make_guard_error(edition->program().sites, failures, call.count);
      learn(call, edition, failures);
    }
    branches_.set_host_instances(edition->program().sites, failures);
    if (!failures.empty())
      finish_on_host(learner_->body(), arguments_, call, failures, options_.backend != "serial");
  }

  /// Runs the failures again for as long as there are editions that may pass some.
  void learn(const Call& call, const Edition*& edition, std::vector<Failure>& failures) const {
    // Running all again needs no second kind of kernel, but would update an argument twice.
    const bool updates = std::ranges::count(arguments_, Role::inout, &Argument::role) > 0;
    while (!failures.empty()) {
      Call again = call;
      if (updates && failures.size() < call.count) again.only = failures;
      const Edition* next = learner_->learn(*edition, call, failures, [&](const Edition& fresh) {
        with_pools(fresh, again, [&](const Call& direct) {
          std::unique_ptr<Variant> transient;
          fresh.variants.choose(direct, transient);
        });
      });
      if (next == nullptr) return;
      edition = next;
      failures = run(*edition, again);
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
    use({pooled.arguments(), call.count, call.only});
    pooled.write_back();
  }

  std::vector<Failure> run(const Edition& edition, const Call& call) const {
    std::vector<Failure> failures;
    with_pools(edition, call,
               [&](const Call& direct) { failures = run(edition.variants, direct); });
    return failures;
  }

  std::vector<Failure> run(const Variants& variants, const Call& call) const {
    std::unique_ptr<Variant> transient;
    const Variant& variant = variants.choose(call, transient);
    if (!transient) update(last_variant_, &variant);
    if (!options_.profile) return variant.executable->run(call);

    std::vector<double> seconds(variant.executable->module.launches.size());
    std::vector<Failure> failures =
        variant.executable->run({call.arguments, call.count, call.only, &seconds});
    const std::scoped_lock lock(profile_mutex_);
    launch_seconds_ = std::move(seconds);
    return failures;
  }

  Options options_;
  std::unique_ptr<Edition> compiled_;  ///< Unless it came from `jit`, and so has a learner.
  std::unique_ptr<Learner> learner_;
  std::span<const Argument> arguments_;

  mutable std::atomic<const Variant*> last_variant_ = &latest().variants.first();
  mutable std::atomic<std::size_t> last_count_ = 1;
  mutable BranchLog branches_;
  mutable std::mutex profile_mutex_;
  mutable std::vector<double> launch_seconds_;
};

void call(const FunctionState& function, std::size_t count, std::span<Passed> arguments) {
  function.call(count, arguments);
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

void Function::apply(std::size_t count, std::span<DynamicArray> arguments) const {
  std::vector<detail::Passed> passed = detail::pass_arrays(state().arguments(), arguments);
  state().call(count, passed);
}

std::span<const Argument> Function::arguments() const { return state().arguments(); }

Report Function::report() const { return state().report(); }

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
