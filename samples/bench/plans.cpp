// The cost model, `auto` and tuned plans, beside the best fixed choice at each size.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <ranges>

#include "ode/skeleton_solver.hpp"
#include "plan_work.hpp"
#include "sections.hpp"

namespace bench {
namespace {

constexpr double tuning_budget = 30;

struct Contender {
  std::string name;
  cg::Plan plan;
  double seconds = 0;
};

Contender always(const std::string& backend, const cg::LaunchOptions& launch = {}) {
  const int number = launch.threads + launch.block;
  return {number > 0 ? fmt::format("{}/{}", backend, number) : backend,
          cg::Plan().add(1, cg::Plan::unbounded, backend, launch)};
}

/// OpenCL on a CPU is left out, since it is never near the best.
std::vector<Contender> fixed_choices(std::span<const std::string> gpus) {
  std::vector<Contender> all{always("serial"), always("openmp")};
  const int cores = count_cores();
  for (int threads = 2; threads < 2 * cores; threads *= 2)
    all.push_back(always("openmp", {.threads = std::min(threads, cores)}));
  for (const std::string& gpu : gpus) all.push_back(always(gpu));
  for (const int block : gpus.empty() ? std::vector<int>() : std::vector{64, 256})
    all.push_back(always(gpus.front(), {.block = block}));
  return all;
}

/// The median of a millisecond of calls. On the host, short ones are timed many at a time.
double time_run(const Run& run, bool resets_each_time) {
  run.reset();
  const bool is_long = seconds(run.call) > 1e-4;
  const int calls = resets_each_time || is_long
                        ? 1
                        : static_cast<int>(std::clamp(2e-5 / seconds(run.call), 1.0, 200.0));
  std::vector<double> samples;
  for (double spent = 0; samples.empty() || (spent < 1e-3); spent += samples.back()) {
    if (resets_each_time) run.reset();
    samples.push_back(seconds([&] {
      for (int call = 0; call < calls; ++call) run.call();
    }));
  }
  return median(samples) / calls;
}

/// Sets each one's `seconds`. They take turns, and a slow one that is far behind runs no more.
void time_plans(const PlannedWork& work, const Run& run, bool is_on_device,
                std::span<Contender> contenders) {
  std::vector<std::vector<double>> samples(contenders.size());
  double best = HUGE_VAL;
  for (int round = 0; round < 3; ++round) {
    for (std::size_t at = 0; at < contenders.size(); ++at) {
      if (round > 0 && std::ranges::min(samples[at]) > std::max(3 * best, round > 1 ? 2e-3 : 2e-2))
        continue;
      work.set_plan(contenders[at].plan);
      samples[at].push_back(time_run(run, is_on_device));
      best = std::min(best, samples[at].back());
    }
  }
  for (std::size_t at = 0; at < contenders.size(); ++at)
    contenders[at].seconds =
        samples[at].size() == 2 ? std::ranges::min(samples[at]) : median(samples[at]);
}

/// Each timer's time over the first's, as the median of rounds in which they take turns. The order
/// is shuffled, since what one leaves in the caches and among the threads can favour the next.
std::vector<double> compare_with_first(const std::vector<std::function<double()>>& timers) {
  constexpr int fewest_rounds = 5;
  constexpr int most_rounds = 25;
  constexpr double enough_seconds = 0.4;
  static std::mt19937 random(1);
  std::vector<std::size_t> order(timers.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::vector<double>> ratios(timers.size());
  double spent = 0;
  for (int round = 0;
       round < most_rounds && (round < fewest_rounds || round % 2 == 0 || spent < enough_seconds);
       ++round) {
    std::ranges::shuffle(order, random);
    std::vector<double> times(timers.size());
    spent += seconds([&] {
      for (const std::size_t at : order) times[at] = timers[at]();
    });
    for (std::size_t at = 0; at < timers.size(); ++at) ratios[at].push_back(times[at] / times[0]);
  }
  std::vector<double> medians(timers.size());
  std::ranges::transform(ratios, medians.begin(), median);
  return medians;
}

/// Of each ratio to what it should be.
struct Ratios {
  std::vector<double> all;

  double percent_within(double factor) const {
    const auto within = std::ranges::count_if(all, [&](double ratio) { return ratio <= factor; });
    return 100.0 * static_cast<double>(within) / static_cast<double>(all.size());
  }
};

struct Errors {
  std::vector<double> relative;
  Ratios factors;

  void add(double predicted, double measured) {
    relative.push_back(100 * std::abs(predicted - measured) / measured);
    factors.all.push_back(std::max(predicted / measured, measured / predicted));
  }
};

class PlanRace {
 public:
  PlanRace(std::vector<std::string> gpus, bool tunes)
      : gpus_(std::move(gpus)), gpu_(gpus_.empty() ? "" : gpus_.front()), tunes_(tunes) {}

  void measure(const PlannedWork& work) {
    std::vector<Contender> ours{{"auto"}};
    if (tunes_) {
      const double taken = seconds([&] {
        ours.push_back({"tuned", work.tune({.seconds = tuning_budget, .keep = false}, gpu_)});
      });
      longest_tuning_ = std::max(longest_tuning_, taken);
      fmt::print("  tuned in {:.1f} s\n", taken);
    }
    for (const bool is_on_device : {false, true}) {
      for (const std::size_t size :
           is_on_device&& gpu_.empty() ? std::vector<std::size_t>() : work.sizes)
        measure_point(work, size, is_on_device, ours);
    }
  }

  /// Solves from a state on the host, and reads the result there.
  void measure_solver() {
    const auto prepare = [](std::size_t cells, const cg::Options& options) {
      const std::vector<double> start = ode::initial_state(cells);
      return [start, x = cg::Vector<double>(start),
              solve = ode::make_solver(start.size(), options)]() mutable {
        x = start;
        solve(x, 0.05);
        return std::as_const(x)[0];
      };
    };
    constexpr std::array<std::size_t, 4> sizes{30, 1000, 30'000, 1'000'000};
    const cg::Tuning tuning =
        cg::tune([&](std::size_t cells) { return prepare(cells, {}); },
                 {.smallest = 16, .largest = 1U << 20U, .seconds = tuning_budget});
    longest_tuning_ = std::max(longest_tuning_, tuning.seconds);
    for (const std::size_t cells : sizes) {
      std::vector<Action> actions{prepare(cells, {}), prepare(cells, {.backend = "serial"}),
                                  prepare(cells, {.backend = "openmp"})};
      if (!gpu_.empty()) actions.emplace_back(prepare(cells, {.backend = gpu_}));
      const std::vector<double> times = race(actions, 3);
      const auto best = std::min_element(times.begin() + 1, times.end()) - times.begin();
      const auto timer = [](const Action& solve) {
        return [&solve] { return time_run({solve, [] {}}, false); };
      };
      const double ratio = compare_with_first(
          {timer(actions[static_cast<std::size_t>(best)]), timer(actions.front())})[1];
      fmt::print(
          "  {:>9} cells: tuned {:.2f}; in us, tuned and then each back end: {:.0f}\n", cells,
          tuned_.all.emplace_back(ratio),
          fmt::join(times | std::views::transform([](double time) { return 1e6 * time; }), " "));
    }
  }

  void add_to(Results& results) const {
    if (tunes_) {
      results.begin(fmt::format("Tuned plans, at {} points", tuned_.all.size()));
      results.add("points within 5% of the best fixed choice", tuned_.percent_within(1.05), "%",
                  {.at_least = 95});
      results.add("the same for that choice itself, timed twice", itself_.percent_within(1.05),
                  "%");
      results.add("points within 10%", tuned_.percent_within(1.1), "%");
      results.add("the worst, over the best fixed choice", std::ranges::max(tuned_.all), "x");
      results.add("the longest tuning", longest_tuning_, "s", {.at_most = 60});
    }
    results.begin(
        fmt::format("auto, calibrated and not tuned, at {} points", automatic_.all.size()));
    results.add("points within 25% of the best fixed choice", automatic_.percent_within(1.25), "%",
                {.at_least = 90});
    results.add("the worst, over the best fixed choice", std::ranges::max(automatic_.all), "x",
                {.at_most = 2});
    results.begin(fmt::format("Predictions, at {} points", times_.relative.size()));
    results.add("time: median error", median(times_.relative), "%", {.at_most = 20});
    results.add("time: points within a factor of 2", times_.factors.percent_within(2), "%",
                {.at_least = 90});
    for (const auto& [what, errors] : times_by_kind_)
      results.add("time: median error, " + what, median(errors.relative), "%");
    if (energies_.relative.empty()) return;
    results.add(
        fmt::format("the GPU's energy, at {} points: median error", energies_.relative.size()),
        median(energies_.relative), "%", {.at_most = 30});
    results.add("the GPU's energy: worst error", std::ranges::max(energies_.relative), "%");
  }

 private:
  /// The least of many noisy times is too low. So the best fixed choice is found in one race, and
  /// timed in another.
  void measure_point(const PlannedWork& work, std::size_t size, bool is_on_device,
                     std::vector<Contender> ours) {
    const Run run = work.make(size, is_on_device ? gpu_ : "");
    std::vector<Contender> fixed = fixed_choices(gpus_);
    const std::optional<cg::Advice> advice =
        work.advise ? std::optional(work.advise(size)) : std::nullopt;
    if (advice && !is_on_device)
      fixed.push_back(always("openmp", {.threads = advice->whole.devices[1].threads}));
    time_plans(work, run, is_on_device, fixed);
    const Contender best = std::ranges::min(fixed, {}, &Contender::seconds);
    ours.insert(ours.begin(), tunes_ ? 2 : 1, best);
    std::vector<std::function<double()>> timers;
    timers.reserve(ours.size());
    for (const Contender& one : ours) {
      timers.emplace_back([&] {
        work.set_plan(one.plan);
        return time_run(run, is_on_device);
      });
    }
    const std::vector<double> ratios = compare_with_first(timers);

    std::string line =
        fmt::format("  {:>9} on the {:6} {:>11.2f} us on {:10} auto {:.2f}", size,
                    is_on_device ? "device" : "host", 1e6 * best.seconds, best.name + ';',
                    automatic_.all.emplace_back(ratios[tunes_ ? 2 : 1]));
    if (tunes_) {
      const cg::Plan::Entry& entry =
          ours.back().plan.at(size, is_on_device ? cg::Data::on_device : cg::Data::on_host);
      line +=
          fmt::format(", itself {:.2f}, tuned {:.2f} on {}", itself_.all.emplace_back(ratios[1]),
                      tuned_.all.emplace_back(ratios[3]), always(entry.backend, entry.launch).name);
    }
    for (const Contender& one : fixed)
      line += fmt::format("{} {} {:.4g}", &one == fixed.data() ? " |" : "", one.name,
                          1e6 * one.seconds);
    if (advice) line += " | predicted" + compare_predictions(*advice, fixed, is_on_device);
    const bool is_metered =
        size == work.sizes.back() || size == work.sizes[work.sizes.size() * 2 / 3];
    if (advice && is_on_device && is_metered) line += compare_energy(*advice, work, run);
    fmt::print("{}\n", line);
    std::fflush(stdout);
  }

  std::string compare_predictions(const cg::Advice& advice, std::span<const Contender> fixed,
                                  bool is_on_device) {
    std::string text;
    for (const cg::Advice::OnDevice& one : advice.whole.devices) {
      const bool is_gpu = std::ranges::count(gpus_, one.backend) > 0;
      const std::string name = one.backend == "openmp" ? fixed.back().name : one.backend;
      const auto measured = std::ranges::find(fixed, name, &Contender::name);
      if (measured == fixed.end() || (is_on_device && one.backend != gpu_)) continue;
      const double predicted = (is_on_device ? one.resident : one.with_transfers).seconds;
      times_.add(predicted, measured->seconds);
      const std::string kind = is_on_device ? "GPU, resident" : "GPU, with transfers";
      times_by_kind_[is_gpu ? kind : one.backend].add(predicted, measured->seconds);
      text += fmt::format(" {} {:.2f}", one.backend, predicted / measured->seconds);
    }
    return text;
  }

  std::string compare_energy(const cg::Advice& advice, const PlannedWork& work, const Run& run) {
    const std::optional<double> predicted =
        std::ranges::find(advice.whole.devices, gpu_, &cg::Advice::OnDevice::backend)
            ->resident.joules;
    work.set_plan(always(gpu_).plan);
    run.reset();
    const std::optional<double> measured = cg::measure_energy(gpu_, run.call);
    if (!predicted || !measured) return "";
    energies_.add(*predicted, *measured);
    return fmt::format(", energy {:.2f} of {:.4g} mJ", *predicted / *measured, 1e3 * *measured);
  }

  std::vector<std::string> gpus_;
  std::string gpu_;
  bool tunes_;
  Ratios automatic_;
  Ratios tuned_;
  Ratios itself_;  ///< The best fixed choice over itself, which shows the noise.
  double longest_tuning_ = 0;
  Errors times_;
  std::map<std::string, Errors> times_by_kind_;
  Errors energies_;
};

}  // namespace

void measure_plans(Results& results, bool tunes, const std::filesystem::path& profile_path) {
  std::vector<std::string> gpus;
  for (const cg::BackendStatus& backend : cg::backends()) {
    if (backend.available && backend.is_gpu) gpus.push_back(backend.name);
  }
  results.begin("Calibration, of every device");
  results.add("its time", seconds([] { cg::calibrate(); }), "s", {.at_most = 60});
  if (!profile_path.empty()) cg::Profile::of_this_machine().save(profile_path);
  measure_plan_overheads(results);

  fmt::print(
      "\nEach line has the best fixed choice, and auto's time over it; each fixed choice's time, "
      "in us; and\neach prediction over what was measured.\n");
  PlanRace race(gpus, tunes);
  for (const auto& make : planned_works()) {
    const PlannedWork work = make();
    results.begin(work.name);
    race.measure(work);
  }
  if (tunes) {
    results.begin("The ODE solver, tuned as a whole");
    race.measure_solver();
  }
  race.add_to(results);
  cg::forget_measurements();
}

}  // namespace bench
