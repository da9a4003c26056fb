// The order of a tuning: the model's candidates at sizes far apart, then their offspring, and then
// sizes between those at which the winner changes.
#include "tuning/search.hpp"

#include <fmt/format.h>

#include <cmath>

#include "system/threads.hpp"
#include "tuning/cover.hpp"
#include "tuning/precompiler.hpp"
#include "tuning/pruner.hpp"

namespace codegraph::detail::tuner {
namespace {

// The shares of the budget by which each phase is to have ended.
constexpr double end_of_survey = 0.6;
constexpr double end_of_evolution = 0.72;
constexpr double end_of_refinement = 0.88;

constexpr std::size_t size_step = 4;

void check(const TuneOptions& options) {
  if (options.smallest == 0) throw Error("tuning: the smallest size must be at least 1");
  if (options.largest != 0 && options.largest < options.smallest)
    throw Error(fmt::format("tuning: the largest size, {}, is less than the smallest, {}",
                            options.largest, options.smallest));
  if (!(options.seconds > 0) || std::isinf(options.seconds))
    throw Error(fmt::format("tuning: the budget is {} seconds, but must be more than 0, and finite",
                            options.seconds));
  if (!(options.threshold >= 0))
    throw Error(
        fmt::format("tuning: the threshold is {}, but must not be negative", options.threshold));
  if (options.tolerance && !(*options.tolerance >= 0))
    throw Error("tuning: the tolerance must not be negative");
  if (std::ranges::count(options.backends, "auto") > 0)
    throw Error("tuning: name the back ends to try, or none for all of them");
}

std::vector<std::shared_ptr<Backend>> backends_to_tune(const std::vector<std::string>& names) {
  std::vector<std::shared_ptr<Backend>> all = open_backends(names);
  if (all.empty()) all.push_back(open_interpreter());
  return all;
}

class Search {
 public:
  Search(const TrialMaker& make_trial, bool places_data, const TuneOptions& options)
      : make_trial_(make_trial), options_(options), progress_(options.on_progress) {
    for (const std::shared_ptr<Backend>& backend : backends_) {
      Device* device = backend->as_device();
      if (places_data && gpu_ == nullptr && device != nullptr && device->is_gpu()) gpu_ = device;
    }
    tracks_.resize(gpu_ != nullptr ? 2 : 1);
  }

  Found run() && {
    survey();
    for (int idle = 0; idle < 3 && scores_.has_time(end_of_evolution);)
      idle = evolve() ? 0 : idle + 1;
    confirm(5);
    for (int round = 0; round < 4; ++round) {
      for (Track& track : tracks_) refine(track, round == 0);
    }
    for (int pass = 0; pass < 4; ++pass) confirm(3);
    tuning_.plans.resize(runner_.members().size());
    for (Track& track : tracks_) conclude(track);
    tuning_.plan = tuning_.plans.front();
    scores_.add_to(tuning_);
    tuning_.seconds = clock_.seconds();
    progress_.show("done", 1);
    return {std::move(tuning_), runner_.members()};
  }

 private:
  Point& add_point(Track& track, Track::iterator before, std::size_t size) {
    const bool is_on_host = &track == &tracks_.front();
    Point& point = *track.insert(before, {size, is_on_host ? Data::on_host : Data::on_device});
    scores_.show(point, "preparing");
    point.trial = make_trial_(size, is_on_host ? nullptr : gpu_);
    point.scouting = runner_.scout(point.trial);
    if (point.scouting.best.empty())
      throw Error(
          fmt::format("tuning: at size {}, no function or skeleton was called on this thread with "
                      "any data: if it has none at that size, raise the smallest",
                      size));
    scores_.challenge(point, Candidate(point.scouting.best));
    return point;
  }

  void survey() {
    for (std::size_t size = options_.smallest; size != 0; size = next_size()) {
      for (Track& track : tracks_) {
        Point* before = track.empty() ? nullptr : &track.back();
        Point& point = add_point(track, track.end(), size);
        try_backends(point, before);
        try_threads(point);
      }
    }
  }

  /// 0 if there is none.
  std::size_t next_size() {
    constexpr double most_bytes = 256 << 20;
    constexpr double longest_call = 0.1;
    const Track& track = tracks_.front();
    const Point& last = track.back();
    const double bytes = last.scouting.bytes;
    const double before = track.size() > 1 ? std::prev(track.end(), 2)->scouting.bytes : 0;
    const double growth = before > 0 ? std::max(bytes / before, 1.0) : size_step;
    const double seconds = scores_.best_score(last) * std::max<double>(growth, size_step);
    const bool is_at_the_end =
        options_.largest != 0
            ? last.size == options_.largest
            : bytes * growth > most_bytes || seconds > longest_call || last.size >> 32U != 0;
    if (is_at_the_end) return 0;
    if (!scores_.has_time(end_of_survey, 20 * seconds)) {
      tuning_.notes.push_back(
          fmt::format("the budget ran out before any size over {} was tried", last.size));
      return 0;
    }
    // A round size would fill every vector, as few of a user's do.
    const bool is_last = options_.largest != 0 && last.size >= options_.largest / size_step;
    return is_last ? options_.largest : size_step * last.size + 1;
  }

  /// Each as the model would use it, the most promising first. One that is far behind is left out
  /// once it would take long to say how far.
  void try_backends(Point& point, const Point* before) {
    std::multimap<double, Candidate> expected;
    for (const auto& [name, prospect] : point.scouting.backends) {
      const std::optional<double> earlier =
          before != nullptr ? best_of(*before, name) : std::nullopt;
      const double correction = earlier ? *earlier / before->scouting.backends.at(name).seconds : 1;
      expected.emplace(prospect.seconds * correction, Candidate(prospect.genes));
    }
    const auto is_worth_trying = [&](double seconds, const Candidate& candidate) {
      const double best = scores_.best_score(point);
      const Device* device = candidate.of(0).among(backends_).as_device();
      // OpenCL on a CPU is slow to compile, and hardly ever the best.
      const double share =
          device != nullptr && !device->is_gpu() ? end_of_survey / 2 : end_of_survey;
      const bool is_hopeless = seconds > 3 * best && seconds > options_.seconds / 1000;
      return std::isinf(best) || (!is_hopeless && scores_.has_time(share, 4 * seconds));
    };
    for (const auto& [seconds, candidate] : expected) {
      if (!is_worth_trying(seconds, candidate)) continue;
      precompiler_.add(point.scouting, candidate);
      if (point.size != options_.largest) precompiler_.add_larger(point.scouting, candidate);
    }
    precompiler_.run([&] { return scores_.has_time(end_of_survey); });
    for (const auto& [seconds, candidate] : expected) {
      if (!is_worth_trying(seconds, candidate)) continue;
      scores_.challenge(point, candidate);
      if (before == nullptr && point.data == Data::on_host &&
          std::isfinite(scores_.score(point, candidate)))
        scores_.verify(point, candidate);
    }
  }

  /// They need no compiler, so all are tried, from the most down until fewer are clearly worse.
  void try_threads(Point& point) {
    if (!point.scouting.backends.contains("openmp")) return;
    constexpr double hopeless = 2.5;
    std::vector<int> counts = thread_counts(static_cast<int>(available_threads()));
    double least = std::numeric_limits<double>::infinity();
    counts.push_back(0);  // The back end's own choice, which gives a light stage fewer.
    for (const int threads : counts | std::views::reverse) {
      const double usual = best_of(point, "openmp").value_or(least);
      if (usual > hopeless * scores_.best_score(point) ||
          !scores_.has_time(end_of_refinement, 8 * usual))
        return;
      const Candidate candidate({{"openmp", {.threads = threads}}});
      scores_.challenge(point, candidate);
      if (scores_.score(point, candidate) > 1.5 * least) return;
      least = std::min(least, scores_.score(point, candidate));
    }
  }

  /// A few new children of a point's leaders.
  std::set<Candidate> breed(const Point& point) {
    constexpr std::size_t most_children = 2;
    constexpr int attempts = 12;
    std::vector<bool> is_tiled;
    for (const Member& member : runner_.members()) is_tiled.push_back(member.is_tiled);
    const std::vector<Candidate> parents = scores_.leaders(point, 3, 1.3);
    // With few points, each has more, so that all cores have some to compile.
    const std::size_t wanted =
        std::max(most_children, available_threads() / tracks_.front().size() / tracks_.size());
    std::set<Candidate> children;
    for (std::size_t attempt = 0;
         !parents.empty() && attempt < attempts * wanted && children.size() < wanted; ++attempt) {
      if (!scores_.has_time(end_of_evolution)) break;
      Candidate child = pruner_.prune(point.scouting, breeder_.breed(parents, is_tiled));
      if (!point.seconds.contains(child)) children.insert(std::move(child));
    }
    return children;
  }

  /// One generation at each point, whose winners then try their luck at the next. Returns whether
  /// any point has a clearly better one.
  bool evolve() {
    const auto has_time = [&] { return scores_.has_time(end_of_evolution); };
    const auto challenge = [&](Point& point, const Candidate& candidate) {
      if (scores_.has_time(end_of_evolution, 12 * scores_.best_score(point)))
        scores_.challenge(point, candidate);
    };
    std::vector<std::pair<Point*, std::set<Candidate>>> broods;
    for (Point& point : tracks_ | std::views::join) broods.emplace_back(&point, breed(point));
    std::ranges::sort(broods, std::greater(), [](const auto& brood) { return brood.first->size; });
    for (const auto& [point, children] : broods) {
      for (const Candidate& child : children) precompiler_.add(point->scouting, child);
    }
    precompiler_.run([&] { return scores_.has_time(0.9 * end_of_evolution); });

    bool has_gained = false;
    std::map<Data, std::vector<Candidate>> winners;
    for (const auto& [point, children] : broods) {
      const std::vector<Candidate> before = scores_.leaders(*point, 1, 1);
      if (before.empty() || !has_time()) continue;
      for (const Candidate& candidate : winners[point->data])
        challenge(*point, pruner_.prune(point->scouting, candidate));
      for (const Candidate& child : children) challenge(*point, child);
      winners[point->data] = scores_.leaders(*point, 1, 1);
      has_gained =
          has_gained || scores_.best_score(*point) * 1.03 < scores_.score(*point, before.front());
    }
    return has_gained;
  }

  /// Races the finalists at every point. Passes some seconds apart see the machine in several
  /// moods.
  void confirm(int rounds) {
    for (Track& track : tracks_) {
      for (auto point = track.begin(); point != track.end(); ++point) {
        if (scores_.has_time(end_of_refinement))
          scores_.race(*point, finalists(track, point), rounds);
      }
    }
  }

  /// A point's leaders, and those that should have done well there. A disturbance can outlast the
  /// few samples that one has had, so they race from further behind, and beyond that are timed
  /// anew.
  std::vector<Candidate> finalists(Track& track, Track::iterator point) {
    constexpr double furthest_behind = 2.5;
    std::vector<Candidate> all = scores_.leaders(*point, 4, 1.25);
    if (all.empty()) return all;
    std::set<Candidate> hopefuls{Candidate(point->scouting.best), all.front().plain()};
    const auto add_leader_of = [&](const Point& neighbour) {
      for (Candidate& leader : scores_.leaders(neighbour, 1, 1)) {
        if (point->seconds.contains(leader)) hopefuls.insert(std::move(leader));
      }
    };
    if (point != track.begin()) add_leader_of(*std::prev(point));
    if (std::next(point) != track.end()) add_leader_of(*std::next(point));
    const auto is_in_reach = [&](const Candidate& candidate) {
      return scores_.score(*point, candidate) < furthest_behind * scores_.best_score(*point);
    };
    for (const Candidate& hopeful : hopefuls) {
      if (scores_.has_time(end_of_refinement, 8 * scores_.best_score(*point)))
        scores_.challenge(*point, hopeful);
      if (!is_in_reach(hopeful)) scores_.reconsider(*point, hopeful);
      if (is_in_reach(hopeful) && std::ranges::count(all, hopeful) == 0) all.push_back(hopeful);
    }
    return all;
  }

  /// Adds a point half way between any two that have different winners. So it does between two that
  /// are far apart and whose winner has options, which may suit few sizes.
  void refine(Track& track, bool is_first_round) {
    constexpr double finest = 1.15;
    constexpr double finest_with_options = 2.5;
    if (!scores_.has_time(end_of_refinement)) return;
    const std::vector<Candidate> chosen = cover(track, scores_, options_.threshold);
    auto lower = track.begin();
    for (std::size_t at = 1; at < chosen.size(); ++at) {
      const auto upper = std::next(lower);
      const Point& below = *std::exchange(lower, upper);
      const auto low = static_cast<double>(below.size);
      const auto high = static_cast<double>(upper->size);
      const auto size = static_cast<std::size_t>(std::round(std::sqrt(low * high)));
      const bool is_in_doubt = (chosen[at - 1] != chosen[at] && high >= finest * low) ||
                               (chosen[at].complexity() > 0 && high >= finest_with_options * low);
      if (!is_in_doubt || size == below.size || size == upper->size ||
          !scores_.has_time(end_of_refinement, 60 * scores_.best_score(*upper)))
        continue;
      Point& point = add_point(track, upper, size);
      if (is_first_round) try_backends(point, &below);
      for (const Candidate& candidate : {chosen[at - 1], chosen[at]})
        scores_.challenge(point, candidate);
      try_threads(point);
      scores_.race(point, scores_.leaders(point, 3, 1.2), 7);
    }
  }

  void conclude(Track& track) {
    const std::vector<Candidate> chosen = cover(track, scores_, options_.threshold);
    for (std::size_t member = 0; member < tuning_.plans.size(); ++member)
      add_entries(track, chosen, member, tuning_.plans[member]);
    auto candidate = chosen.begin();
    for (const Point& point : track) {
      for (const std::shared_ptr<Backend>& backend : backends_) {
        if (const std::optional<double> seconds = best_of(point, backend->name))
          tuning_.timings.push_back({point.size, point.data, backend->name, *seconds});
      }
      tuning_.timings.push_back({point.size, point.data, "plan", point.seconds.at(*candidate++)});
    }
  }

  std::optional<double> best_of(const Point& point, std::string_view backend) const {
    std::optional<double> best;
    for (const auto& [candidate, seconds] : point.seconds) {
      if (candidate.backend() == backend && std::isfinite(scores_.score(point, candidate)))
        best = std::min(best.value_or(seconds), seconds);
    }
    return best;
  }

  const TrialMaker& make_trial_;
  const TuneOptions& options_;
  Stopwatch clock_;
  ProgressLine progress_;
  std::vector<std::shared_ptr<Backend>> backends_ = backends_to_tune(options_.backends);
  Device* gpu_ = nullptr;
  TrialRunner runner_{backends_, options_.tolerance};
  Scoreboard scores_{runner_, options_, clock_, progress_};
  Precompiler precompiler_{backends_};
  Pruner pruner_{backends_};
  Breeder breeder_{backends_, options_.seed};
  std::vector<Track> tracks_;
  Tuning tuning_;
};

}  // namespace

Found search(const TrialMaker& make_trial, bool places_data, const TuneOptions& options) {
  check(options);
  if (Interceptor::of_this_thread() != nullptr)
    throw Error("tuning: another is under way on this thread");
  return Search(make_trial, places_data, options).run();
}

}  // namespace codegraph::detail::tuner
