#include "host_instances.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>

#include <codegraph/ir/errands.hpp>
#include <codegraph/ir/host_run.hpp>

#include "branches.hpp"
#include "host_mirror.hpp"
#include "system/stopwatch.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

/// The instances still to run, and what became of the others.
class HostQueue {
 public:
  HostQueue(std::span<const Failure> instances, const std::function<InstanceRunner()>& make_runner)
      : instances_(instances), make_runner_(make_runner) {}

  /// Starting a thread costs tens of microseconds, so this one first sees how long instances take.
  void run(bool in_parallel) {
    constexpr double worth_a_thread = 200e-6;
    const InstanceRunner runner = make_runner_();
    const Stopwatch clock;
    std::size_t piece = 1;
    for (; run_next(runner, piece) && clock.seconds() < worth_a_thread / 4; piece *= 2) {
    }
    if (next_ >= instances_.size()) return;

    const std::size_t left = instances_.size() - next_;
    const double shares =
        clock.seconds() / worth_a_thread * static_cast<double>(left) / static_cast<double>(next_);
    const std::size_t threads =
        in_parallel ? std::min({available_threads(), left, static_cast<std::size_t>(shares)}) : 1;
    Errands errands;
    const std::vector<std::jthread> helpers = start_helpers(
        std::max<std::size_t>(threads, 1) - 1, [&] { errands.help([&] { help(piece); }); });
    while (run_next(runner, piece)) {
    }
    errands.serve(helpers.size());
  }

  HostOutcome finish() && {
    std::ranges::sort(faults_, {}, &Failure::instance);
    return {thrown_, std::move(faults_)};
  }

 private:
  /// A helper that cannot get its memory leaves the work to the others.
  void help(std::size_t piece) {
    InstanceRunner runner;
    try {
      runner = make_runner_();
    } catch (const std::bad_alloc&) {
      return;
    }
    while (run_next(runner, piece)) {
    }
  }

  /// Returns whether there were any left.
  bool run_next(const InstanceRunner& runner, std::size_t piece) {
    const std::size_t first = next_.fetch_add(piece, std::memory_order_relaxed);
    if (first >= instances_.size()) return false;
    for (const Failure& one :
         instances_.subspan(first, std::min(piece, instances_.size() - first))) {
      try {
        if (const std::optional<Cause> fault = runner(one.instance)) {
          const std::scoped_lock lock(mutex_);
          faults_.push_back({one.instance, *fault == Cause::division ? 0U : 1U});
        }
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (thrown_ && thrower_ < one.instance) continue;
        thrown_ = std::current_exception();
        thrower_ = one.instance;
      }
    }
    return true;
  }

  std::span<const Failure> instances_;
  const std::function<InstanceRunner()>& make_runner_;
  std::atomic<std::size_t> next_ = 0;

  std::mutex mutex_;
  std::vector<Failure> faults_;
  std::exception_ptr thrown_;
  std::size_t thrower_ = 0;
};

}  // namespace

void HostOutcome::throw_any(std::size_t count, std::size_t first) const {
  if (thrown) std::rethrow_exception(thrown);
  if (faults.empty()) return;
  throw make_guard_error(std::array<GuardSite, 2>{{{Cause::division}, {Cause::index}}}, faults,
                         count, first);
}

HostOutcome run_on_host(std::span<const Failure> instances, bool in_parallel,
                        const std::function<InstanceRunner()>& make_runner) {
  HostQueue queue(instances, make_runner);
  queue.run(in_parallel);
  return std::move(queue).finish();
}

void finish_on_host(const ErasedBody& body, std::span<const Argument> arguments, const Call& call,
                    std::span<const Failure> failures, bool in_parallel) {
  const HostMirror mirror(arguments, call.arguments, call.count, failures);
  const HostOutcome outcome = run_on_host(failures, in_parallel, [&] {
    return [runner = std::make_shared<HostRunner>(body, arguments, mirror.arrays(), call.context)](
               std::size_t instance) { return runner->run(instance); };
  });
  mirror.write_back();
  outcome.throw_any(call.count, call.context.first);
}

}  // namespace codegraph::detail
