#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "plans/job.hpp"
#include "recompilations.hpp"
#include "variants.hpp"

namespace codegraph::detail {

/// What a function runs at some time in its life.
struct Edition {
  Edition(std::optional<Graph> of_graph, const Program& program, const Options& options,
          const Edition* earlier = nullptr, std::optional<Membership> membership = std::nullopt);

  const ProgramData& program() const { return variants.program().data(); }

  std::optional<Graph> graph;
  Variants variants;
  PlannedProgram planned;
  std::vector<Usage> usages;  ///< Of each argument.
  std::size_t paths = 1;
};

/// The body of a `jit` function, and the editions that its failures have led to. Each lasts as long
/// as the learner does, since a call may still be running it. Any thread may use it.
class Learner {
 public:
  Learner(Options options, ErasedBody body, std::span<const Example* const> examples);

  const ErasedBody& body() const { return body_; }
  std::span<const Argument> arguments() const { return explorer_.arguments(); }
  bool needs_one_thread() const { return explorer_.needs_one_thread(); }
  const Edition& latest() const { return *latest_.load(std::memory_order_acquire); }

  /// An edition that may pass some of the instances that failed in `tried`; or null, if they are
  /// for the host. `prepare` is to compile it for the call, on that back end.
  const Edition* learn(const Edition& tried, const Call& call, std::span<const Failure> failures,
                       const Backend& backend, const std::function<void(const Edition&)>& prepare);

  /// Fills in `paths` and `recompilations`, and notes what keeps it from learning.
  void add_to(Report& report) const;

 private:
  void explore(const Call& call, std::span<const Failure> failures);
  bool add_edition(const Graph& graph, const Backend& backend,
                   const std::function<void(const Edition&)>& prepare);

  Options options_;
  ErasedBody body_;
  Explorer explorer_;
  Recompilations recompilations_;
  std::vector<std::unique_ptr<Edition>> editions_;
  std::atomic<const Edition*> latest_;
  std::recursive_mutex mutex_;
  bool is_exploring_ = false;  ///< Meanwhile, a host function may call this very function.
};

}  // namespace codegraph::detail
