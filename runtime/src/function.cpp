#include <codegraph/function.hpp>

#include <fmt/format.h>

#include "check_call.hpp"
#include "failures.hpp"
#include "pooled_call.hpp"
#include "report_parallelism.hpp"
#include "variants.hpp"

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
  FunctionState(Program program, const Options& options, ErasedBody body)
      : program_(std::move(program)),
        math_(options.math),
        profiles_(options.profile),
        body_(std::move(body)),
        variants_(program_, options),
        last_variant_(&variants_.first()) {}

  void call(std::size_t count, std::span<Passed> passed) const {
    const ProgramData& program = program_.data();
    check_call(program.arguments, passed, count);
    update(last_count_, count);
    const Call call{passed, count};
    std::vector<Failure> failures;
    if (count > 0) failures = program.pooled.empty() ? run(call) : run_pooled(call);
    update(host_instances_, body_ ? failures.size() : 0);

    if (!failures.empty() && body_)
      failures = finish_on_host(body_, program.arguments, call, failures);
    if (!failures.empty()) throw make_guard_error(program.sites, failures, count);
  }

  Report report() const {
    const Variant& variant = last_variant();
    const Module& module = variant.executable->module;
    Report report{.backend = variant.backend->name,
                  .kernels = module.launches.size(),
                  .source_bytes = module.source.size(),
                  .host_instances = host_instances_,
                  .device = variant.backend->description,
                  .operations = program_.data().operations,
                  .from_cache = variant.executable->from_cache,
                  .notes = variant.notes};
    for_each_run(module.steps, [&](StageId) { ++report.launches; });
    add_parallelism(report, variant.shape.is_large_batch ? *program_.data().uncut : program_.data(),
                    math_, last_count_);
    for (const Launch& launch : module.launches) {
      report.threads =
          std::max(report.threads, static_cast<std::size_t>(launch.total_threads(last_count_)));
      report.launch_summaries.push_back(launch.summary);
    }
    for (const Buffer& buffer : module.buffers) {
      if (buffer.storage == Storage::table) report.table_bytes += buffer.bytes(1);
    }
    if (!program_.data().pooled.empty()) {
      report.notes.emplace_back(
          "there are too many arguments for a kernel, so each call copies them into a few arrays");
    }
    const std::scoped_lock lock(profile_mutex_);
    report.launch_seconds = launch_seconds_;
    return report;
  }

  const Variant& last_variant() const { return *last_variant_.load(std::memory_order_acquire); }
  const Program& program() const { return program_; }

 private:
  std::vector<Failure> run(const Call& call) const {
    std::unique_ptr<Variant> transient;
    const Variant& variant = variants_.choose(call, transient);
    if (!transient) update(last_variant_, &variant);
    if (!profiles_) return variant.executable->run(call);

    std::vector<double> seconds(variant.executable->module.launches.size());
    std::vector<Failure> failures = variant.executable->run({call.arguments, call.count, &seconds});
    const std::scoped_lock lock(profile_mutex_);
    launch_seconds_ = std::move(seconds);
    return failures;
  }

  std::vector<Failure> run_pooled(const Call& call) const {
    const PooledCall pooled(program_.data(), call.arguments, call.count);
    std::vector<Failure> failures = run({pooled.arguments(), call.count});
    pooled.write_back();
    return failures;
  }

  Program program_;
  Math math_;
  bool profiles_;
  ErasedBody body_;  ///< Empty unless it came from `jit`.
  Variants variants_;

  mutable std::atomic<const Variant*> last_variant_;
  mutable std::atomic<std::size_t> last_count_ = 1;
  mutable std::atomic<std::size_t> host_instances_ = 0;
  mutable std::mutex profile_mutex_;
  mutable std::vector<double> launch_seconds_;
};

void call(const FunctionState& function, std::size_t count, std::span<Passed> arguments) {
  function.call(count, arguments);
}

}  // namespace detail

Function::Function(Program program, const Options& options, detail::ErasedBody body)
    : state_(
          std::make_shared<detail::FunctionState>(std::move(program), options, std::move(body))) {}

const detail::FunctionState& Function::state() const {
  if (!state_) throw Error("the function is empty: assign it the result of compile or jit");
  return *state_;
}

std::span<const Argument> Function::arguments() const { return state().program().arguments(); }

Report Function::report() const { return state().report(); }

std::string Function::source() const { return state().last_variant().executable->module.source; }

Function compile(const Program& program, const Options& options) { return {program, options, {}}; }

Function compile(const Graph& graph, const Options& options) {
  return compile(lower(graph, options.tracing.on_progress), options);
}

}  // namespace codegraph
