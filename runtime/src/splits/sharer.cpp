#include "splits/sharer.hpp"

#include <algorithm>
#include <bit>

#include <codegraph/ir/rounding.hpp>

#include "system/stopwatch.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

/// One call that all the members share. Each takes most of what it could do by the time that all
/// should end, and then comes back for more. Once their speeds `are_settled` each takes all of it
/// at once, since every run has a slow start and a slow end.
class Race {
 public:
  Race(const Sharer::Work& work, std::span<const double> speeds, bool are_settled)
      : work_(work), are_settled_(are_settled) {
    for (const double speed : speeds) runners_.push_back({speed});
    for (std::size_t member = 0; member < speeds.size(); ++member) take_next(member);
  }

  void run_member(std::size_t member, const Sharer::Run& run) {
    Runner& runner = runners_[member];
    try {
      while (runner.count > 0) {
        const double seconds = time_on_host([&] { run(member, runner.first, runner.count); });
        const std::scoped_lock lock(mutex_);
        runner.done += runner.count;
        // A short run is mostly its start, and says little of a long one.
        const double speed = static_cast<double>(runner.count) / std::max(seconds, 1e-9);
        if (runner.count >= runner.longest || speed > runner.speed) runner.speed = speed;
        runner.longest = std::max(runner.longest, runner.count);
        take_next(member);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      next_ = work_.items;
      throw;
    }
  }

  std::size_t done_by(std::size_t member) const { return runners_[member].done; }
  double speed_of(std::size_t member) const { return runners_[member].speed; }

 private:
  struct Runner {
    double speed;  ///< Items a second, or 0 if it is not known.
    bool is_new = speed == 0;
    bool has_left = false;
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t longest = 0;
    std::size_t done = 0;
    double free_at = 0;
  };

  /// When those that are left would end, if they shared the rest perfectly.
  double common_end(double now) const {
    std::vector<std::pair<double, double>> starts;
    for (const Runner& one : runners_) {
      if (!one.has_left && one.speed > 0)
        starts.emplace_back(std::max(one.free_at, now), one.speed);
    }
    std::ranges::sort(starts);
    auto weighted = static_cast<double>(work_.items - next_);
    double speeds = 0;
    for (const auto& [start, speed] : starts) {
      if (speeds > 0 && weighted / speeds <= start) break;
      weighted += start * speed;
      speeds += speed;
    }
    return weighted / speeds;
  }

  /// One that is new may be a thousand times slower than the others, so it starts with little.
  std::size_t next_length(const Runner& runner, double now) const {
    constexpr std::size_t parts_of_a_probe = 1024;
    constexpr std::size_t growth = 4;
    if (runner.speed == 0) return std::max<std::size_t>(work_.items / parts_of_a_probe, 1);
    const auto is_left = [](const Runner& one) { return !one.has_left; };
    if (std::ranges::count_if(runners_, is_left) == 1) return work_.items;

    const double end = common_end(now);
    const bool is_near_the_end = now > 0.8 * end;
    const double fair = runner.speed * (end - now) * (is_near_the_end || are_settled_ ? 1 : 0.88);
    const bool is_fastest = std::ranges::none_of(
        runners_, [&](const Runner& one) { return is_left(one) && one.speed > runner.speed; });
    const auto has_had_a_turn = [&](const Runner& one) {
      return &one == &runner || one.has_left || one.count > 0;
    };
    if (are_settled_ ? std::ranges::all_of(runners_, has_had_a_turn)
                     : is_fastest && is_near_the_end)
      return work_.items;
    const auto length = std::max<std::size_t>(static_cast<std::size_t>(fair), is_fastest ? 1 : 0);
    if (!is_fastest && (length < work_.granule || end - now < end / 25)) return 0;
    return runner.is_new ? std::min(length, growth * runner.longest) : length;
  }

  void take_next(std::size_t member) {
    Runner& runner = runners_[member];
    const double now = clock_.seconds();
    runner.free_at = now;
    runner.first = next_;
    runner.count = std::min(round_up(next_length(runner, now), work_.granule), work_.items - next_);
    next_ += runner.count;
    runner.has_left = runner.count == 0;
    if (runner.speed > 0) runner.free_at += static_cast<double>(runner.count) / runner.speed;
  }

  const Sharer::Work& work_;
  bool are_settled_;
  std::mutex mutex_;
  std::vector<Runner> runners_;
  std::size_t next_ = 0;
  Stopwatch clock_;
};

}  // namespace

Sharer::Sharer(const Backend& split) : members_(split.members().size()) {
  for (std::size_t member = 0; member < members_; ++member) {
    if (split.members()[member]->threading == Threading::many) leader_ = member;
  }
}

/// The first trial of each way may be cold. A member that does little in company is not tried
/// alone.
std::size_t Sharer::choose(const History& history, bool may_share) const {
  constexpr int trials_together = 6;
  constexpr int trials_alone = 2;
  constexpr double least_speed = 0.4;
  if (may_share && history.ways[members_].trials < trials_together) return members_;
  const double fastest = std::ranges::max(history.speeds);
  std::optional<std::size_t> best;
  for (std::size_t way = 0; way < members_ + (may_share ? 1 : 0); ++way) {
    const bool is_slight =
        way < members_ && history.speeds[way] > 0 && history.speeds[way] < least_speed * fastest;
    if (is_slight) continue;
    if (history.ways[way].trials < trials_alone) return way;
    if (!best || history.ways[way].seconds < history.ways[*best].seconds) best = way;
  }
  return best.value_or(0);
}

std::vector<std::size_t> Sharer::share(const Work& work, const Run& run) {
  const bool may_share = work.is_divisible && work.items > work.granule;
  std::unique_lock lock(mutex_);
  History& history = histories_[{std::bit_width(work.items), may_share}];
  history.ways.resize(members_ + 1);
  history.speeds.resize(members_);
  const std::size_t way = choose(history, may_share);
  std::optional<Race> race;
  if (way == members_) {
    const bool are_known = std::ranges::count(history.speeds, 0) == 0;
    race.emplace(work, history.speeds, are_known && history.ways[way].trials >= 3);
  }
  lock.unlock();

  const Stopwatch clock;
  if (race) {
    run_beside(members_, leader_, [&](std::size_t member) { race->run_member(member, run); });
  } else {
    run(way, 0, work.items);
  }
  const double seconds = clock.seconds() / static_cast<double>(work.items);

  lock.lock();
  // Slowness is often by chance, and is believed only as it lasts.
  Way& taken = history.ways[way];
  const bool is_quicker = taken.trials == 0 || seconds < taken.seconds;
  taken.seconds += (seconds - taken.seconds) * (is_quicker ? 1 : 0.25);
  taken.trials = std::min(taken.trials + 1, 100);
  std::vector<std::size_t> shares(members_, 0);
  for (std::size_t member = 0; member < members_; ++member) {
    shares[member] = race ? race->done_by(member) : work.items * (member == way ? 1 : 0);
    // In the first call a member may have been compiling, and would never get another chance.
    if (race && taken.trials > 1) history.speeds[member] = race->speed_of(member);
  }
  return shares;
}

}  // namespace codegraph::detail
