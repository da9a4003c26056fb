#pragma once

#include "system/progress_line.hpp"
#include "system/stopwatch.hpp"
#include "tuning/trial_runner.hpp"

namespace codegraph::detail::tuner {

/// One size, with the data in one place, and what is known of it.
struct Point {
  std::size_t size;
  Data data;
  Trial trial;
  Scouting scouting;
  std::map<Candidate, double> seconds;             ///< Infinite for one that cannot run there.
  std::map<Candidate, std::vector<double>> races;  ///< Its time in each round that it has run.
  std::set<Candidate> verified;
};

/// Measures candidates at points, for as long as the budget allows, and ranks them.
class Scoreboard {
 public:
  Scoreboard(TrialRunner& runner, const TuneOptions& options, const Stopwatch& clock,
             ProgressLine& progress)
      : runner_(runner), budget_(options.seconds), clock_(clock), progress_(progress) {}

  /// Whether work of so many seconds, and a compilation, would end within this share of the budget.
  bool has_time(double share, double seconds = 0) const {
    return clock_.seconds() + seconds + longest_compilation_ < share * budget_;
  }

  /// Times a candidate, unless that has been done. If it comes near the best, the two race.
  void challenge(Point& point, const Candidate& candidate);

  /// Times it once more, unless that would take long. If it is now much quicker, something was
  /// holding it up, and its earlier times are forgotten.
  void reconsider(Point& point, const Candidate& candidate);

  /// Times them in turns. Only their ratios within a round count, so that a change in the machine's
  /// load favours none.
  void race(Point& point, std::span<const Candidate> candidates, int rounds);

  /// Returns whether its results are right there. If not, it is rejected everywhere.
  bool verify(Point& point, const Candidate& candidate);

  /// Its time, with a little added for each option, so that noise alone does not bring one in.
  /// Infinite if it is unmeasured or rejected.
  double score(const Point& point, const Candidate& candidate) const;

  /// Up to so many of those within a factor of the best, in order.
  std::vector<Candidate> leaders(const Point& point, std::size_t most, double factor) const;

  /// Infinite if there is none.
  double best_score(const Point& point) const;

  bool is_rejected(const Candidate& candidate) const;
  void show(const Point& point, std::string_view what);

  /// Fills in `rejected` and `candidates`, and notes the back ends that could not run.
  void add_to(Tuning& tuning) const;

 private:
  double sample(Point& point, const Candidate& candidate);

  TrialRunner& runner_;
  double budget_;
  const Stopwatch& clock_;
  ProgressLine& progress_;
  double longest_compilation_ = 0;
  std::set<Candidate> tried_;
  std::map<Candidate, std::string> rejected_;
  std::set<std::string> wrong_backends_;
  std::map<std::string, std::string> faults_;
};

}  // namespace codegraph::detail::tuner
