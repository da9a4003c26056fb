#include "tuning/scoreboard.hpp"

#include <fmt/format.h>

#include <cmath>

namespace codegraph::detail::tuner {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

}  // namespace

void Scoreboard::show(const Point& point, std::string_view what) {
  progress_.show(fmt::format("size {}{}: {}", point.size,
                             point.data == Data::on_device ? " on the device" : "", what),
                 std::min(clock_.seconds() / budget_, 0.99));
}

double Scoreboard::sample(Point& point, const Candidate& candidate) {
  constexpr double seconds_of_a_sample = 1.5e-3;
  show(point, candidate.name());
  const Stopwatch clock;
  const TrialRunner::Outcome outcome = runner_.time(point.trial, candidate, seconds_of_a_sample);
  longest_compilation_ =
      std::max(longest_compilation_, std::min(clock.seconds() - 2 * outcome.seconds, budget_ / 10));
  if (outcome.fault.empty()) return outcome.seconds;
  if (candidate.complexity() == 0) faults_.try_emplace(candidate.backend(), outcome.fault);
  return never;
}

void Scoreboard::challenge(Point& point, const Candidate& candidate) {
  if (point.seconds.contains(candidate) || is_rejected(candidate)) return;
  std::vector<Candidate> rivals = leaders(point, 1, 1);
  tried_.insert(candidate);
  double& seconds = point.seconds[candidate] = sample(point, candidate);
  const auto are_within = [&](double factor) {
    return !rivals.empty() &&
           std::abs(std::log(seconds / point.seconds[rivals.front()])) < std::log(factor);
  };
  // One sample can be spoiled, as when a thread that has just started shares a core for a while.
  // Only close rivals race, so any other candidate has a second, even if it is the first to come.
  if (!are_within(1.25) && seconds < budget_ / 2000)
    seconds = std::min(seconds, sample(point, candidate));
  if (rivals.empty()) return;
  rivals.push_back(candidate);
  if (are_within(2)) race(point, rivals, 1);
  if (are_within(1.25)) race(point, rivals, 2);
}

void Scoreboard::reconsider(Point& point, const Candidate& candidate) {
  const double before = score(point, candidate);
  if (before > budget_ / 200 || !has_time(0.95, 2 * before)) return;
  const double seconds = sample(point, candidate);
  if (seconds > before / 2) return;
  point.seconds[candidate] = seconds;
  point.races.erase(candidate);
}

void Scoreboard::race(Point& point, std::span<const Candidate> candidates, int rounds) {
  constexpr double most_drift = 1.5;
  double of_a_round = 0;
  for (const Candidate& candidate : candidates) of_a_round += 2 * point.seconds.at(candidate);
  // Long calls vary little, and there is no time for many.
  const Stopwatch clock;
  for (int round = 0; round < rounds && candidates.size() > 1 && has_time(0.95, of_a_round) &&
                      clock.seconds() < budget_ / 100;
       ++round) {
    std::vector<double> samples;
    double slowness = 1;
    for (const Candidate& candidate : candidates) {
      const double ratio =
          samples.emplace_back(sample(point, candidate)) / point.seconds[candidate];
      if (!std::isfinite(ratio)) return;
      slowness *= std::pow(std::clamp(ratio, 1 / most_drift, most_drift),
                           1.0 / static_cast<double>(candidates.size()));
    }
    for (std::size_t at = 0; at < candidates.size(); ++at) {
      std::vector<double>& times = point.races[candidates[at]];
      times.push_back(samples[at] / slowness);
      point.seconds[candidates[at]] = median_of(times);
    }
  }
}

bool Scoreboard::verify(Point& point, const Candidate& candidate) {
  if (point.verified.contains(candidate)) return true;
  show(point, "checking " + candidate.name());
  const TrialRunner::Outcome outcome = runner_.verify(point.trial, candidate);
  if (outcome.fault.empty()) return point.verified.insert(candidate).second;
  point.seconds[candidate] = never;
  if (!outcome.is_wrong) return false;
  rejected_.try_emplace(
      candidate, fmt::format("{}, at size {}: {}", candidate.name(), point.size, outcome.fault));
  if (candidate.complexity() == 0) {
    wrong_backends_.insert(candidate.backend());
    runner_.distrust(candidate.backend());
  }
  return false;
}

bool Scoreboard::is_rejected(const Candidate& candidate) const {
  return rejected_.contains(candidate) || wrong_backends_.contains(candidate.backend());
}

double Scoreboard::score(const Point& point, const Candidate& candidate) const {
  constexpr double for_each_option = 0.015;
  const auto found = point.seconds.find(candidate);
  if (found == point.seconds.end() || is_rejected(candidate)) return never;
  return found->second * (1 + for_each_option * candidate.complexity());
}

double Scoreboard::best_score(const Point& point) const {
  double best = never;
  for (const auto& [candidate, seconds] : point.seconds)
    best = std::min(best, score(point, candidate));
  return best;
}

std::vector<Candidate> Scoreboard::leaders(const Point& point, std::size_t most,
                                           double factor) const {
  const double limit = factor * best_score(point);
  std::vector<Candidate> found;
  for (const auto& [candidate, seconds] : point.seconds) {
    if (std::isfinite(limit) && score(point, candidate) <= limit) found.push_back(candidate);
  }
  std::ranges::sort(found, {}, [&](const Candidate& one) { return score(point, one); });
  found.erase(found.begin() + static_cast<std::ptrdiff_t>(std::min(most, found.size())),
              found.end());
  return found;
}

void Scoreboard::add_to(Tuning& tuning) const {
  tuning.candidates = tried_.size();
  for (const auto& [candidate, why] : rejected_) tuning.rejected.push_back(why);
  for (const auto& [backend, fault] : faults_)
    tuning.notes.push_back(fmt::format("{} could not run some sizes: {}", backend, fault));
}

}  // namespace codegraph::detail::tuner
