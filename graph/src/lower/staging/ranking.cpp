#include "lower/staging/ranking.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>
#include <string_view>

namespace codegraph::detail {
namespace {

constexpr double unknown = std::numeric_limits<double>::infinity();

std::size_t hash_of_levels(const Levels& levels) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(levels.of_node.data()), levels.of_node.bytes()});
}

class Ranking {
 public:
  explicit Ranking(const Estimate& uncut)
      : candidates_{{[] { return Staging(); }, uncut.time(), uncut.time() / 2}} {}

  void add(std::function<Staging()> make, Staging staging, double handicap) {
    const double time = staging.estimate.time();
    is_settled_ = staging.estimate.is_ample();
    if (staging.stages == 1 || std::ranges::count(candidates_, time, &Candidate::time) > 0) return;
    const auto place =
        std::ranges::upper_bound(candidates_, handicap * time, {}, &Candidate::score);
    candidates_.insert(place, {std::move(make), time, handicap * time, std::move(staging)});
    for (Candidate& candidate : candidates_ | std::views::drop(1)) candidate.staging.reset();
  }

  /// One to fall back on, should the others' code be too long.
  void add_unestimated(std::function<Staging()> make) {
    candidates_.push_back({std::move(make), unknown, unknown});
  }

  /// Whether a cut into so many stages, or more, could still come first.
  bool could_gain_from(std::size_t stages, double handicap) const {
    return !is_settled_ && handicap * Estimate::of_launches(stages) < candidates_.front().score;
  }

  std::vector<Candidate> take() && { return std::move(candidates_); }

 private:
  std::vector<Candidate> candidates_;
  bool is_settled_ = false;
};

}  // namespace

std::vector<Candidate> rank_cuts(const Analysis& analysis, const Estimate& uncut,
                                 ProgressMeter& progress) {
  const auto fuse = [&analysis](Levels levels) {
    return fuse_levels(analysis.graph, analysis.fates, analysis.marks, std::move(levels));
  };
  const auto make_cutter = [&analysis] {
    return Cutter(analysis.graph, analysis.fates, analysis.marks);
  };
  Ranking ranking(uncut);

  double handicap = 1;
  std::set<std::size_t> seen;
  const Cutter cutter = make_cutter();
  for (const Cut cut : cutter.candidates()) {
    const auto make = [=] { return fuse(make_cutter().apply(cut)); };
    if (!seen.empty() && !ranking.could_gain_from(2, handicap)) {
      ranking.add_unestimated(make);
    } else if (Levels levels = cutter.apply(cut);
               seen.insert(hash_of_levels(levels)).second && levels.count > 1) {
      ranking.add(make, fuse(std::move(levels)), handicap);
    }
    handicap *= 1.25;
    progress.tick();
  }

  constexpr double handicap_of_tables = 8;
  const auto everywhere = [&analysis] {
    return keep_levels(analysis.graph, analysis.fates,
                       cut_everywhere(analysis.graph, analysis.fates));
  };
  Levels levels = ranking.could_gain_from(2, handicap_of_tables)
                      ? cut_everywhere(analysis.graph, analysis.fates)
                      : Levels();
  if (levels.count > 0 && ranking.could_gain_from(levels.count, handicap_of_tables)) {
    ranking.add(everywhere, keep_levels(analysis.graph, analysis.fates, std::move(levels)),
                handicap_of_tables);
  } else {
    ranking.add_unestimated(everywhere);
  }
  return std::move(ranking).take();
}

}  // namespace codegraph::detail
