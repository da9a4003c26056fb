#include "host_instances.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include <codegraph/ir/host_run.hpp>

#include "branches.hpp"
#include "host_mirror.hpp"

namespace codegraph::detail {
namespace {

/// As many as the kernels have.
std::size_t available_threads() {
  cpu_set_t cores;
  const int allowed = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long wanted = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  return static_cast<std::size_t>(wanted > 0 ? wanted : allowed);
}

/// The instances still to run, and what became of the others.
class HostQueue {
 public:
  HostQueue(const ErasedBody& body, std::span<const Argument> arguments,
            std::span<const HostArray> arrays, std::span<const Failure> instances)
      : body_(body), arguments_(arguments), arrays_(arrays), instances_(instances) {}

  /// Starting a thread costs tens of microseconds, so this one first sees how long instances take.
  void run(bool in_parallel) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds worth_a_thread(200);
    HostRunner runner(body_, arguments_, arrays_);
    const Clock::time_point start = Clock::now();
    std::size_t piece = 1;
    for (; run_next(runner, piece) && Clock::now() - start < worth_a_thread / 4; piece *= 2) {
    }
    if (next_ >= instances_.size()) return;

    const std::size_t left = instances_.size() - next_;
    const double shares = std::chrono::duration<double>(Clock::now() - start) / worth_a_thread *
                          static_cast<double>(left) / static_cast<double>(next_);
    const std::size_t threads =
        in_parallel ? std::min({available_threads(), left, static_cast<std::size_t>(shares)}) : 1;
    std::vector<std::jthread> helpers;
    for (bool can_start = true; can_start && helpers.size() + 1 < threads;) {
      try {
        helpers.emplace_back([this, piece] { help(piece); });
      } catch (const std::system_error&) {
        can_start = false;
      }
    }
    while (run_next(runner, piece)) {
    }
  }

  void throw_any(std::size_t count) {
    if (thrown_) std::rethrow_exception(thrown_);
    if (faults_.empty()) return;
    std::ranges::sort(faults_, {}, &Failure::instance);
    throw make_guard_error(std::array<GuardSite, 2>{{{Cause::division}, {Cause::index}}}, faults_,
                           count);
  }

 private:
  /// A helper that cannot get its memory leaves the work to the others.
  void help(std::size_t piece) {
    std::optional<HostRunner> runner;
    try {
      runner.emplace(body_, arguments_, arrays_);
    } catch (const std::bad_alloc&) {
      return;
    }
    while (run_next(*runner, piece)) {
    }
  }

  /// Returns whether there were any left.
  bool run_next(HostRunner& runner, std::size_t piece) {
    const std::size_t first = next_.fetch_add(piece, std::memory_order_relaxed);
    if (first >= instances_.size()) return false;
    for (const Failure& one :
         instances_.subspan(first, std::min(piece, instances_.size() - first))) {
      try {
        if (const std::optional<Cause> fault = runner.run(one.instance)) {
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

  const ErasedBody& body_;
  std::span<const Argument> arguments_;
  std::span<const HostArray> arrays_;
  std::span<const Failure> instances_;
  std::atomic<std::size_t> next_ = 0;

  std::mutex mutex_;
  std::vector<Failure> faults_;
  std::exception_ptr thrown_;
  std::size_t thrower_ = 0;
};

}  // namespace

void finish_on_host(const ErasedBody& body, std::span<const Argument> arguments, const Call& call,
                    std::span<const Failure> failures, bool in_parallel) {
  const HostMirror mirror(arguments, call.arguments, call.count, failures);
  HostQueue queue(body, arguments, mirror.arrays(), failures);
  queue.run(in_parallel);
  mirror.write_back();
  queue.throw_any(call.count);
}

}  // namespace codegraph::detail
