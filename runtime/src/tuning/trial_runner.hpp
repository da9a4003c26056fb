#pragma once

#include <codegraph/tune.hpp>

#include "plans/kept.hpp"
#include "plans/router.hpp"
#include "tuning/candidate.hpp"

namespace codegraph::detail::tuner {

/// Some calls, at one size.
struct Trial {
  std::function<void()> run;
  std::function<void()> reset;  ///< Unless it is empty, it undoes what runs have done to the data.

  /// Whether the data decides what a run does, so that none may be given the results of the last.
  bool needs_fresh_data = false;
};

/// A function or skeleton that trials call. Two that start with the same program are one, since a
/// trial may make its own.
struct Member {
  std::string key;
  std::vector<std::weak_ptr<Router>> routers;
  std::set<std::pair<std::string, PlanScope>>
      programs;  ///< Their keys, and the calls that they had.
  bool is_tiled = false;
};

/// All that tells one set of kernels from another.
struct Build {
  Backend* backend;
  std::string key;
  Settings settings;
  CallShape shape;

  friend bool operator==(const Build&, const Build&) = default;
};

/// What one of a trial's calls compiles, whatever the candidate.
struct Compilation {
  std::size_t member;
  std::string key;
  Program program;
  Settings settings;
  std::array<CallShape, 2> shapes;  ///< On the host, and on a device.

  Build with(const Gene& gene, std::span<const std::shared_ptr<Backend>> backends) const {
    Backend& backend = gene.among(backends);
    return {&backend, key, settings_for(gene.launch, settings),
            shapes[backend.as_device() != nullptr ? 1 : 0]};
  }
};

/// What one run of a trial shows, with what the cost model makes of it.
struct Scouting {
  std::vector<std::size_t> sizes;  ///< Each member's largest.
  double bytes = 0;                ///< Of the largest call.
  std::vector<Gene> best;          ///< For each member by itself.

  std::vector<Compilation> compilations;

  struct Prospect {
    std::vector<Gene> genes;
    double seconds = 0;
  };
  std::map<std::string, Prospect> backends;  ///< If every member ran there.
};

/// Runs trials as candidates say.
class TrialRunner {
 public:
  /// Either the number of seconds, or why there is none.
  struct Outcome {
    double seconds = 0;
    std::string fault;
    bool is_wrong = false;
  };

  TrialRunner(std::span<const std::shared_ptr<Backend>> backends, std::optional<double> tolerance)
      : backends_(backends), tolerance_(tolerance) {}

  Scouting scout(const Trial& trial);

  /// Of one run, with any wait for a device, from samples of at least so many seconds in all.
  Outcome time(const Trial& trial, const Candidate& candidate, double seconds);

  /// Checks the first call of each program: against the interpreter if that is quick, and otherwise
  /// against the CPU.
  Outcome verify(const Trial& trial, const Candidate& candidate);

  /// Once it has been wrong, a back end is no reference.
  void distrust(const std::string& backend) { distrusted_.insert(backend); }

  const std::vector<Member>& members() const { return members_; }

 private:
  /// One program of one member.
  struct Seat {
    std::weak_ptr<Router> router;
    std::size_t member;
    std::string key;
  };

  const Seat& seat_of(Router& router, Job& job);
  Choice reference_for(Router& router, Job& job) const;

  std::span<const std::shared_ptr<Backend>> backends_;
  std::optional<double> tolerance_;
  std::vector<Member> members_;
  std::map<std::tuple<const Router*, const PlannedProgram*, bool>, Seat> seats_;
  std::set<std::string, std::less<>> distrusted_;
};

}  // namespace codegraph::detail::tuner
