#pragma once

#include <codegraph/report.hpp>

#include "plans/routes.hpp"

namespace codegraph::detail {

class Router;

/// Takes all the calls that one thread makes while it lives, and runs them as it likes.
class Interceptor {
 public:
  Interceptor(const Interceptor&) = delete;
  Interceptor& operator=(const Interceptor&) = delete;

  virtual void take(Router& router, Job& job) = 0;

  static Interceptor*& of_this_thread() {
    thread_local Interceptor* current = nullptr;
    return current;
  }

 protected:
  Interceptor() : outer_(std::exchange(of_this_thread(), this)) {}
  ~Interceptor() { of_this_thread() = outer_; }

 private:
  Interceptor* outer_;
};

/// Decides where each call of one function or skeleton runs: by its plan, or else by the back end
/// in its options, or else by a plan that was kept for it, or else by the cost model. Any thread
/// may use it.
class Router : public std::enable_shared_from_this<Router> {
 public:
  /// Throws `Error` if it is a back end that is absent.
  explicit Router(const std::string& backend);

  /// Runs a job, somewhere else if it is declined and the choice was not the user's.
  void route(Job& job) {
    if (Interceptor* interceptor = Interceptor::of_this_thread()) {
      interceptor->take(*this, job);
    } else {
      run(job);
    }
  }

  /// The same, whoever intercepts.
  void run(Job& job);

  /// Throws `Error` if it has a gap, or needs what this machine lacks. An empty one is none.
  void set_plan(const Plan& plan);

  /// The one that was set, or else that was kept for `program`. If that is null, the kept one that
  /// a call last followed.
  std::optional<Plan> plan(const PlannedProgram* program);

  /// The back end in the options, unless a plan has taken over.
  Backend* named() const {
    return routes_.load(std::memory_order_acquire) == nullptr ? named_ : nullptr;
  }

  AutomaticChoice& automatic() { return automatic_; }
  OpenBackends& backends() { return backends_; }

  /// Says how the last call came to run where it did, and what was skipped.
  void add_to(Report& report) const;

 private:
  Choice choose(Job& job);
  Choice follow(const Routes& routes, Job& job, Chooser chooser);
  const Routes& kept_routes(const PlannedProgram& program, bool has_containers) {
    const Routes* known = program.kept[has_containers ? 1 : 0].load(std::memory_order_acquire);
    return known != nullptr ? *known : find_kept_routes(program, has_containers);
  }
  const Routes& find_kept_routes(const PlannedProgram& program, bool has_containers);
  const Routes& remember(Plan plan);

  OpenBackends backends_;
  AutomaticChoice automatic_{backends_};
  Backend* named_ = nullptr;
  std::atomic<const Routes*> routes_ = nullptr;

  std::atomic<const Routes*> last_kept_ = nullptr;
  std::atomic<Chooser> last_chooser_ = Chooser::options;
  std::atomic<int> last_threads_ = 0;
  std::atomic<int> last_chunk_ = 0;
  std::atomic<bool> was_held_by_views_ = false;

  std::mutex mutex_;
  std::list<Routes> all_routes_;  ///< A call may still be following any of them.
};

}  // namespace codegraph::detail
