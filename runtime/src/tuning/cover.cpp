#include "tuning/cover.hpp"

#include <fmt/format.h>

#include <cmath>

namespace codegraph::detail::tuner {
namespace {

constexpr std::size_t most_contenders = 4;

/// Of those that are good enough at `first`: the best of those that stay so the longest, and the
/// point at which it stops.
std::pair<Candidate, Track::iterator> longest_run(Track& track, Track::iterator first,
                                                  Scoreboard& scores, double threshold) {
  std::vector<Candidate> contenders = scores.leaders(*first, most_contenders, 1 + threshold);
  if (contenders.empty()) {
    Tuning failed;
    scores.add_to(failed);
    failed.rejected.insert(failed.rejected.end(), failed.notes.begin(), failed.notes.end());
    throw Error(fmt::format("no back end gives the right results at size {}: {}", first->size,
                            fmt::join(failed.rejected, "; ")));
  }
  std::map<Candidate, double> total;
  const auto add_up = [&](const Point& point) {
    for (const Candidate& contender : contenders)
      total[contender] += scores.score(point, contender) / scores.best_score(point);
  };
  add_up(*first);
  auto point = std::next(first);
  for (; point != track.end(); ++point) {
    for (const Candidate& contender : contenders) {
      if (scores.has_time(0.95, 8 * scores.best_score(*point))) scores.challenge(*point, contender);
    }
    const double best = scores.best_score(*point);
    std::vector<Candidate> left = contenders;
    std::erase_if(left, [&](const Candidate& one) {
      return !(scores.score(*point, one) <= (1 + threshold) * best) || std::isinf(best);
    });
    if (left.empty()) break;
    contenders = std::move(left);
    add_up(*point);
  }
  return {std::ranges::min(contenders, {}, [&](const Candidate& one) { return total[one]; }),
          point};
}

}  // namespace

std::vector<Candidate> cover(Track& track, Scoreboard& scores, double threshold) {
  std::vector<Candidate> chosen;
  for (auto first = track.begin(); first != track.end();) {
    const auto [candidate, end] = longest_run(track, first, scores, threshold);
    // Its smallest size must be checked. The others are while there is time.
    bool is_right = true;
    for (auto point = first; is_right && point != end; ++point) {
      if (point == first || scores.has_time(1, 20 * scores.best_score(*point)))
        is_right = scores.verify(*point, candidate);
    }
    if (!is_right) continue;
    chosen.insert(chosen.end(), static_cast<std::size_t>(std::distance(first, end)), candidate);
    first = end;
  }
  return chosen;
}

void add_entries(const Track& track, std::span<const Candidate> chosen, std::size_t member,
                 Plan& plan) {
  // A call that is this long is past what starting it costs, so larger ones are like it.
  constexpr double long_enough = 1e-3;
  const Gene automatic{"auto"};
  std::vector<std::pair<std::size_t, Gene>> starts;
  const auto start_at = [&](std::size_t size, const Gene& gene) {
    if (!starts.empty() && starts.back().first >= size) starts.pop_back();
    if (starts.empty() || starts.back().second != gene)
      starts.emplace_back(starts.empty() ? 1 : size, gene);
  };
  std::size_t before = 0;
  auto candidate = chosen.begin();
  for (const Point& point : track) {
    const Gene& gene = candidate++->of(member);
    const std::size_t size =
        member < point.scouting.sizes.size() ? point.scouting.sizes[member] : 0;
    if (size <= before) continue;
    if (before == 0) start_at(1, automatic);
    const auto between = static_cast<std::size_t>(
        std::sqrt(static_cast<double>(before) * static_cast<double>(size)));
    start_at(before == 0 ? (size + 1) / 2 : std::clamp(between + 1, before + 1, size), gene);
    before = size;
  }
  if (before == 0 || track.back().seconds.at(chosen.back()) < long_enough)
    start_at(2 * before + 1, automatic);

  for (std::size_t at = 0; at < starts.size(); ++at) {
    const auto& [first, gene] = starts[at];
    const std::size_t last = at + 1 < starts.size() ? starts[at + 1].first - 1 : Plan::unbounded;
    (plan.*(track.front().data == Data::on_host ? &Plan::add : &Plan::add_on_device))(
        first, last, gene.backend, gene.launch);
  }
}

}  // namespace codegraph::detail::tuner
