#include "calibration/device_calibration.hpp"

#include <cmath>

#include "calibration/energy_calibration.hpp"
#include "calibration/fits.hpp"
#include "model/predict.hpp"
#include "system/stopwatch.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

class TimeCalibration {
 public:
  explicit TimeCalibration(Rig& rig)
      : rig_(rig),
        is_cpu_(rig.device == nullptr),
        profile_{.backend = is_cpu_ ? "openmp" : rig.backend->name,
                 .description = rig.backend->description,
                 .is_gpu = !is_cpu_ && rig.device->is_gpu(),
                 .target = rig.target} {
    if (rig.backend->name == "openmp") profile_.cores = static_cast<int>(available_threads());
  }

  DeviceProfile measure() && {
    measure_latency();
    if (is_cpu_) measure_threads();
    measure_traffic();
    measure_gathers();
    if (is_cpu_) measure_short_runs();
    for (const double intensity : {0.5, 2.0, 8.0, highest_intensity}) measure_operations(intensity);
    measure_one_thread();
    measure_transfers();
    return std::move(profile_);
  }

 private:
  double seconds_of_a_launch(std::int64_t lanes, int threads) {
    constexpr std::int64_t launches = 64;
    return std::max(rig_.seconds(Benchmark::repeated, {lanes, 2 * launches}, threads) -
                        rig_.seconds(Benchmark::repeated, {lanes, launches}, threads),
                    0.0) /
           launches;
  }

  void measure_latency() {
    profile_.call = rig_.seconds_of_a_call();
    bare_call_ = rig_.seconds(Benchmark::copy, {});
    profile_.launch = seconds_of_a_launch(1, 1);
    // Its guards are checked in a launch of their own.
    profile_.guards =
        std::max(rig_.seconds(Benchmark::guarded, {}) - bare_call_ - profile_.launch, 0.0);
  }

  void measure_threads() {
    const Benchmark arithmetic = benchmark_for(Work::arithmetic32);
    // So much for each byte that it does not matter which core last had the data.
    const BenchmarkSizes busy =
        rig_.at_intensity(Work::arithmetic32, 16 * highest_intensity, rig_.full_threads() / 2);
    const double with_one = rig_.least_seconds(arithmetic, busy);
    profile_.start.points = profile_.barrier.points = profile_.handover.points = {{1, 0}};
    profile_.speedup.points = {{1, 1}};
    for (const int threads : thread_counts(profile_.cores)) {
      if (threads == 1) continue;
      const BenchmarkSizes shared{busy.threads * threads, busy.trips};
      // Threads that have just been woken may share a core, until the system moves them apart.
      constexpr double seconds_to_settle = 0.03;
      time_typically(rig_.runner(arithmetic, shared, threads), 1, seconds_to_settle);
      // Other work on any one core holds up all, so the quietest moment counts.
      const double with_all = rig_.least_seconds(arithmetic, shared, threads);

      const double x = threads;
      const std::int64_t lanes = std::int64_t{64} * threads;
      profile_.barrier.points.push_back({x, seconds_of_a_launch(lanes, threads)});
      profile_.handover.points.push_back({x, seconds_of_a_handover(threads)});
      const double start =
          std::max(rig_.seconds(Benchmark::copy, {lanes}, threads) - bare_call_, 0.0);
      profile_.start.points.push_back({x, start});
      profile_.speedup.points.push_back(
          {x, std::clamp(x * with_one / std::max(with_all - start, with_one), 1.0, x)});
    }
  }

  /// By how much longer rows take to copy when they change cores than when they stay.
  double seconds_of_a_handover(int threads) {
    constexpr std::int64_t trips = 8;
    constexpr std::int64_t rows_of_a_thread = 16;
    constexpr double lines_of_a_copy =
        2 * rows_of_a_thread * handed_row * sizeof(float) / line_bytes;
    const BenchmarkSizes sizes{rows_of_a_thread * threads, trips};
    const double further = rig_.seconds(Benchmark::crossing, sizes, threads) -
                           rig_.seconds(Benchmark::staying, sizes, threads);
    return std::max(further, 0.0) / (2 * trips * lines_of_a_copy);
  }

  void measure_traffic() {
    const double smallest = is_cpu_ ? 8192 : 262'144;
    profile_.traffic =
        fit_traffic(rig_, smallest, 2, [&](Benchmark which, const BenchmarkSizes& sizes) {
          return beyond(rig_.seconds(which, sizes), bare_call_);
        });
    profile_.traffic_of_all = profile_.traffic;
    if (profile_.cores > 1) {
      const double start = bare_call_ + profile_.start.at(profile_.cores);
      profile_.traffic_of_all =
          fit_traffic(rig_, 4 * smallest * profile_.cores, 2,
                      [&](Benchmark which, const BenchmarkSizes& sizes) {
                        return beyond(rig_.seconds(which, sizes, profile_.cores), start);
                      });
    }
  }

  void measure_short_runs() {
    constexpr std::int64_t columns = 640;
    for (std::int64_t rows = 16; std::cmp_less_equal(4 * rows * columns, rig_.most_bytes);
         rows *= 2) {
      const LaunchDemand demand = rig_.demand(Benchmark::columns, {columns, rows});
      const double bytes = demand.footprint.bytes(1);
      const double lines = demand.parts.front().unforeseen_lines * columns;
      const double seconds = rig_.seconds(Benchmark::columns, {columns, rows}) - bare_call_;
      profile_.unforeseen.points.push_back(
          {bytes, std::max(seconds - profile_.traffic.of(demand.footprint, 1, bytes), 0.0) /
                      std::max(lines, 1.0)});
    }
  }

  void measure_gathers() {
    const Benchmark scattered = benchmark_for(Work::scattered_access);
    BenchmarkSizes sizes{is_cpu_ ? 16 * rig_.full_threads() : rig_.full_threads(), 8, 0, 1024};
    const double gathers = total_work(rig_.demand(scattered, sizes), 1)[Work::scattered_access];
    const double nearest = rig_.seconds(scattered, sizes);
    for (; 2 * sizeof(float) * static_cast<std::size_t>(sizes.table) <= rig_.most_bytes;
         sizes.table *= 2) {
      const double further = std::max(rig_.seconds(scattered, sizes) - nearest, 0.0);
      profile_.gather.points.push_back(
          {static_cast<double>(sizes.table) * sizeof(float), further / std::max(gathers, 1.0)});
    }
  }

  /// What memory does not account for is put down to the operations.
  void measure_operations(double intensity) {
    const double power = overlap_power(profile_);
    std::vector<Observation> observations;
    for (const Work work : all_work()) {
      for (const std::int64_t threads : {rig_.full_threads(), 2 * rig_.full_threads() + 64}) {
        const BenchmarkSizes sizes = rig_.at_intensity(work, intensity, threads);
        const LaunchDemand demand = rig_.demand(benchmark_for(work), sizes);
        const double seconds = beyond(rig_.seconds(benchmark_for(work), sizes), bare_call_);
        const double waiting = std::min(
            profile_.traffic.of(demand.footprint, 1, demand.footprint.bytes(1)), 0.98 * seconds);
        const double computing =
            seconds * std::pow(1 - std::pow(waiting / seconds, power), 1 / power);
        observations.push_back(observe(total_work(demand, 1), computing, seconds));
      }
    }
    profile_.operations.push_back({intensity, fit_mix(observations)});
  }

  /// By what more trips add to the time of one thread.
  void measure_one_thread() {
    constexpr std::int64_t trips = 512;
    std::vector<Observation> alone;
    std::vector<Observation> chained;
    for (const Work work : all_work()) {
      const Benchmark benchmark = benchmark_for(work);
      const auto add = [&](const BenchmarkSizes& sizes, Mix PartDemand::* mix,
                           std::vector<Observation>& observations) {
        const BenchmarkSizes least{1, 0, 0, sizes.table};
        Mix more = rig_.demand(benchmark, sizes).parts.front().*mix;
        more.add(rig_.demand(benchmark, least).parts.front().*mix, -1);
        const double seconds =
            beyond(rig_.seconds(benchmark, sizes), rig_.seconds(benchmark, least));
        observations.push_back(observe(more, seconds, seconds));
      };
      if (work != Work::transposed_access) add({1, trips, 0, 1024}, &PartDemand::work, alone);
      // What a GPU's loop loads is seldom in its nearest cache yet.
      if (work != Work::transposed_access && work != Work::near_access)
        add({1, 0, trips, profile_.is_gpu ? 1 << 19 : 1024}, &PartDemand::chain, chained);
    }
    profile_.alone = fit_mix(alone);
    profile_.alone[Work::transposed_access] = profile_.alone[Work::near_access];
    profile_.latency = fit_mix(chained);
    profile_.latency[Work::scattered_access] = profile_.latency[Work::near_access];
  }

  void measure_transfers() {
    if (is_cpu_) return;
    profile_.memory_bytes = static_cast<double>(rig_.device->pool().use().limit);
    for (std::size_t bytes = 256; bytes <= rig_.most_bytes / 4; bytes *= bytes < 65'536 ? 4 : 2) {
      const auto size = static_cast<double>(bytes);
      const double up = rig_.seconds_to_transfer(bytes, 0);
      const double down = rig_.seconds_to_transfer(0, bytes);
      // In a call they take turns, and each finds the caches full of the other's.
      const double in_turns = rig_.seconds_to_transfer(bytes, bytes) / (up + down);
      profile_.upload.points.push_back({size, in_turns * up / size});
      profile_.download.points.push_back({size, in_turns * down / size});
    }
    const std::size_t bytes = rig_.most_bytes / 4;
    if (const std::optional<double> seconds = rig_.seconds_in_place(bytes))
      profile_.mapped_byte = *seconds / static_cast<double>(bytes);
  }

  Rig& rig_;
  bool is_cpu_;
  DeviceProfile profile_;
  double bare_call_ = 0;  ///< With none of a `Function`'s checks.
};

}  // namespace

DeviceProfile calibrate_device(Rig& rig, const Meter& meter,
                               const std::function<void(std::string_view, double)>& report) {
  // Each pass times everything again, so that a moment's disturbance spoils no figure.
  constexpr int most_passes = 5;
  constexpr double seconds_of_passes = 5;
  const double timing = meter ? 0.3 : 1;
  const Stopwatch clock;
  DeviceProfile profile;
  for (int pass = 0; pass < most_passes && (pass == 0 || clock.seconds() < seconds_of_passes);
       ++pass) {
    report("time",
           timing * std::max(1.0 * pass / most_passes, clock.seconds() / seconds_of_passes));
    profile = TimeCalibration(rig).measure();
  }
  if (meter)
    profile.energy = calibrate_energy(rig, meter, profile.cores, [&](double done) {
      report("energy", timing + done * (1 - timing));
    });
  return profile;
}

}  // namespace codegraph::detail
