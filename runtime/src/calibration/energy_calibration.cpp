#include "calibration/energy_calibration.hpp"

#include "calibration/fits.hpp"
#include "model/predict.hpp"

namespace codegraph::detail {
namespace {

/// A meter is slow, so there are fewer than for time.
constexpr std::array metered_intensities{2.0, highest_intensity};

/// It is shorter than a step of NVML's counter, so a measurement takes just one.
constexpr double seconds_on_the_meter = 0.07;

struct NoReading : std::exception {};

class EnergyCalibration {
 public:
  EnergyCalibration(Rig& rig, const Meter& meter, int threads)
      : rig_(rig), meter_(meter), threads_(threads) {}

  EnergyProfile measure(const std::function<void(double)>& report) && {
    energy_.base_watts = consume([&, run = rig_.runner(Benchmark::copy, {})] {
                           run();
                           rig_.wait();
                         }).watts;
    if (rig_.device != nullptr)
      energy_.copying_watts =
          consume([&] { rig_.transfer(rig_.most_bytes / 16, rig_.most_bytes / 16); }).watts;
    energy_.traffic = fit_traffic(
        rig_, static_cast<double>(rig_.most_bytes) / 32, 4,
        [&](Benchmark which, const BenchmarkSizes& sizes) { return joules_of(which, sizes); });
    double done = 0;
    for (const double intensity : metered_intensities) {
      std::vector<Observation> observations;
      for (const Work work : all_work()) {
        report(done++ / (metered_intensities.size() * work_names.size()));
        const BenchmarkSizes sizes =
            rig_.at_intensity(work, intensity, 2 * rig_.full_threads() * threads_);
        const LaunchDemand demand = rig_.demand(benchmark_for(work), sizes);
        const double joules = joules_of(benchmark_for(work), sizes);
        const double moving = energy_.traffic.of(demand.footprint, 1, demand.footprint.bytes(1));
        observations.push_back(observe(total_work(demand, 1), beyond(joules, moving), joules));
      }
      energy_.operations.push_back({intensity, fit_mix(observations)});
    }
    return std::move(energy_);
  }

 private:
  Consumption consume(const std::function<void()>& work) {
    const std::optional<Consumption> used = measure_consumption(meter_, seconds_on_the_meter, work);
    if (!used) throw NoReading();
    energy_.most_watts = std::max(energy_.most_watts, used->watts);
    return *used;
  }

  /// Of one run, beyond the base. Several are queued at a time, so that the device has no rest.
  double joules_of(Benchmark benchmark, const BenchmarkSizes& sizes) {
    const std::function<void()> run = rig_.runner(benchmark, sizes, threads_);
    const int runs =
        static_cast<int>(std::clamp(2e-3 / rig_.seconds(benchmark, sizes, threads_), 1.0, 200.0));
    const Consumption used = consume([&] {
      for (int at = 0; at < runs; ++at) run();
      rig_.wait();
    });
    return beyond(used.watts, energy_.base_watts) * used.seconds / runs;
  }

  Rig& rig_;
  const Meter& meter_;
  int threads_;
  EnergyProfile energy_;
};

}  // namespace

std::optional<EnergyProfile> calibrate_energy(Rig& rig, const Meter& meter, int threads,
                                              const std::function<void(double)>& report) {
  try {
    return EnergyCalibration(rig, meter, threads).measure(report);
  } catch (const NoReading&) {
    return std::nullopt;
  }
}

}  // namespace codegraph::detail
