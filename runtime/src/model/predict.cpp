#include "model/predict.hpp"

#include <algorithm>
#include <cmath>

namespace codegraph::detail {
namespace {

/// About how many instructions a CPU can look ahead, to start on a later thread.
constexpr double instruction_window = 256;

constexpr double tiles_for_each_helper = 6;

double blend(double a, double b, double power) {
  const double larger = std::max(a, b);
  return larger > 0 ? larger * std::pow(1 + std::pow(std::min(a, b) / larger, power), 1 / power)
                    : 0;
}

double instances_of(const LaunchDemand& launch, double count) {
  return launch.per_instance ? count : 1;
}

/// A CPU's divider works beside its other units.
double issue_seconds(const Mix& work, const Mix& costs) {
  double dividing = 0;
  for (const Work one : {Work::division32, Work::division64, Work::root32, Work::root64})
    dividing += work[one] * costs[one];
  return blend(dividing, std::max(dot(work, costs) - dividing, 0.0), 3);
}

/// Of an instance's lines, where cores share one: those that change cores between launches. One
/// launch that strays takes them from the last, and the next must take them back.
double handed_share(const Demand& demand) {
  constexpr double at_the_edges = 0.05;
  double runs = 0;
  double straying = 0;
  for (const LaunchDemand& launch : demand.launches) {
    runs += launch.runs;
    straying += launch.runs * launch.straying;
  }
  return runs > 1 ? std::min(at_the_edges + 2 * straying / runs, 0.5) : 0;
}

/// A launch on one core, which is then shared among any number.
class CpuLaunch {
 public:
  CpuLaunch(const DeviceProfile& cpu, const Demand& demand, const LaunchDemand& launch,
            double count, double handed)
      : cpu_(cpu),
        launch_(launch),
        count_(instances_of(launch, count)),
        working_set_(demand.working_set.bytes(count)),
        handed_share_(handed) {
    const Mix costs = costs_at(cpu.operations, intensity_of(launch, count));
    for (const PartDemand& part : launch.parts) {
      if (part.lanes > 0) parts_.push_back(divide(part, costs));
    }
  }

  double cost() const { return launch_.cost * count_; }

  double seconds(double helpers) const {
    double computing = 0;
    double busy = 1;
    for (const Part& part : parts_) {
      // Tiles are cut smaller to go round, and each packs its operands again.
      const double repacking =
          helpers > 1 ? part.packing *
                            std::sqrt(std::max(tiles_for_each_helper * helpers / count_ - 1, 0.0))
                      : 0;
      computing +=
          std::max(std::ceil(part.tasks / helpers) * (part.seconds + repacking) / part.tasks,
                   part.longest_task);
      busy = std::max(busy, std::min(part.tasks, helpers));
    }
    if (busy > 1) computing *= busy / cpu_.speedup.at(busy);
    // A tile fetches its operands first, and computes afterwards.
    const bool is_tiled =
        std::ranges::any_of(parts_, [](const Part& part) { return part.packing > 0; });
    return cpu_.launch + blend(computing, waiting(busy), is_tiled ? 1 : overlap_power(cpu_)) +
           stalling(busy) + (helpers > 1 ? cpu_.barrier.at(helpers) : 0);
  }

 private:
  /// Its times are those of one core.
  struct Part {
    double tasks = 1;
    double seconds = 0;
    double longest_task = 0;
    double packing = 0;
    double unforeseen_lines = 0;
  };

  /// Whole vectors take what they can of a row. Its last task has the rest, a lane at a time.
  Part divide(const PartDemand& part, const Mix& costs) const {
    const double instructions = part.work.operations() * part.together / part.vector;
    const double chain =
        dot(part.chain, cpu_.latency) * std::min(instructions / instruction_window, 1.0);
    const double instances_at_once = part.row > 0 ? 1 : std::min(count_, part.together);
    const double gathering = part.gathers * cpu_.gather.at(instances_at_once * part.gathered_bytes);
    Mix singly = part.work;
    singly[Work::near_access] += std::exchange(singly[Work::transposed_access], 0) +
                                 std::exchange(singly[Work::scattered_access], 0);
    Mix alone = cpu_.alone;
    alone[Work::near_access] = std::max(alone[Work::near_access], alone[Work::arithmetic32]);
    const double single =
        part.single_share * std::max(issue_seconds(singly, alone), chain) + gathering;
    const auto of_so_many = [&](double lanes) {
      return lanes > 1
                 ? std::max(lanes * issue_seconds(part.work, costs), chain) + lanes * gathering
                 : single;
    };

    const double lanes = part.lanes * count_;
    const double row = part.row > 0 ? part.row : count_;
    const double rest = std::fmod(row, part.together);
    const double last_task = std::floor(rest / part.vector) * of_so_many(part.vector) +
                             std::fmod(rest, part.vector) * single;
    const double seconds =
        lanes / row * (std::floor(row / part.together) * of_so_many(part.together) + last_task);
    if (part.pieces > 0)
      return {part.pieces * count_, seconds, 0,
              lanes * part.work[Work::transposed_access] * costs[Work::transposed_access]};
    return {std::ceil(row / part.together) * std::ceil(lanes / row), seconds, last_task, 0,
            lanes * part.unforeseen_lines};
  }

  /// For lines that nothing has asked for ahead: those in short runs, and those that another core
  /// had in an earlier launch because the two share an instance.
  double stalling(double busy) const {
    double lines = 0;
    for (const Part& part : parts_) lines += part.unforeseen_lines;
    const bool is_cached = working_set_ / busy < cpu_.target.cache_bytes;
    double seconds = lines * cpu_.unforeseen.at(is_cached ? working_set_ / busy : working_set_);
    if (busy > 1 && std::fmod(count_, busy) != 0) {
      const double shared_instances = std::min(count_, busy);
      const double in_caches = std::min(launch_.footprint.read + launch_.footprint.written,
                                        busy * cpu_.target.cache_bytes);
      seconds += shared_instances * handed_share_ * in_caches / line_bytes * cpu_.handover.at(busy);
    }
    return seconds / busy;
  }

  /// Each core has a cache of its own for its share, and all have one memory.
  double waiting(double busy) const {
    const Footprint& bytes = launch_.footprint;
    if (busy == 1) return cpu_.traffic.of(bytes, count_, working_set_);
    const double with_all = cpu_.traffic_of_all.of(bytes, count_, working_set_ * cpu_.cores / busy);
    const bool is_cached = working_set_ / busy < cpu_.target.cache_bytes;
    const double by_itself =
        cpu_.traffic.of(bytes, count_, is_cached ? working_set_ / busy : working_set_) / busy;
    return busy == cpu_.cores && !is_cached ? with_all
                                            : std::max(by_itself, is_cached ? 0 : with_all);
  }

  const DeviceProfile& cpu_;
  const LaunchDemand& launch_;
  double count_;
  double working_set_;
  double handed_share_;
  std::vector<Part> parts_;
};

Prediction predict_on_cpu(const DeviceProfile& cpu, const Demand& demand, double count,
                          int threads) {
  const double handed = handed_share(demand);
  std::vector<CpuLaunch> launches;
  double heaviest = 0;
  for (const LaunchDemand& launch : demand.launches) {
    launches.emplace_back(cpu, demand, launch, count, handed);
    heaviest = std::max(heaviest, launches.back().cost());
  }
  const auto with = [&](int workers) {
    // The end of the last launch is the end of the call, and is in its price.
    double seconds = cpu.call - cpu.launch + (demand.is_guarded ? cpu.guards : 0);
    if (workers > 1) seconds += std::max(cpu.start.at(workers) - cpu.barrier.at(workers), 0.0);
    const double grain = grain_for(heaviest, workers);
    for (std::size_t at = 0; at < launches.size(); ++at) {
      const double helpers =
          std::clamp<double>(std::floor(launches[at].cost() / grain), 1, workers);
      seconds += demand.launches[at].runs * launches[at].seconds(helpers);
    }
    return Prediction{std::max(seconds, cpu.call), std::nullopt, workers};
  };
  if (threads > 0) return with(std::min(threads, cpu.cores));

  // OpenMP ends the threads that calls leave out, and a program's own parallel loops must start
  // them again. So some but not all are used only for a gain.
  constexpr double margin_of_some = 1.1;
  const auto weight = [&](const Prediction& one) {
    return one.seconds * (one.threads < cpu.cores ? margin_of_some : 1);
  };
  Prediction best = with(cpu.cores);
  std::vector<int> counts = thread_counts(cpu.cores);
  if (count < cpu.cores) counts.push_back(static_cast<int>(count));
  for (const int workers : counts) {
    if (const Prediction next = with(workers); weight(next) < weight(best)) best = next;
  }
  // What sharing costs varies with where the system puts the threads, so the gain should cover it
  // twice. A fifth of the time is margin enough.
  double sharing = cpu.start.at(best.threads);
  for (const LaunchDemand& launch : demand.launches)
    sharing += launch.runs * cpu.barrier.at(best.threads);
  const Prediction alone = with(1);
  return best.seconds + std::min(sharing, best.seconds / 5) < alone.seconds ? best : alone;
}

/// The busiest multiprocessor sets the pace, unless one thread by itself would take longer.
double gpu_launch_seconds(const DeviceProfile& gpu, const LaunchDemand& launch, double count,
                          double working_set) {
  const Mix costs = costs_at(gpu.operations, intensity_of(launch, count));
  const double multiprocessors = gpu.target.multiprocessors;
  double blocks = 0;
  double busy = 0;
  double alone = 0;
  for (const PartDemand& part : launch.parts) {
    const double lanes = part.lanes * instances_of(launch, count);
    const double own = std::ceil(lanes / part.together);
    blocks += own;
    busy += std::min(own * part.together, 32 * std::ceil(lanes / 32)) *
            (dot(part.work, costs) + part.gathers * gpu.gather.at(part.gathered_bytes));
    alone = std::max({alone, dot(part.work, gpu.alone), dot(part.chain, gpu.latency)});
  }
  if (blocks > 0) busy *= std::ceil(blocks / multiprocessors) * multiprocessors / blocks;
  const double waiting = gpu.traffic.of(launch.footprint, instances_of(launch, count), working_set);
  const double power = overlap_power(gpu);
  return blend(blend(busy, alone, power), waiting, power);
}

Prediction predict_on_gpu(const DeviceProfile& gpu, const Demand& demand, double count) {
  double seconds = gpu.call - gpu.launch + (demand.is_guarded ? gpu.guards : 0);
  for (const LaunchDemand& launch : demand.launches) {
    seconds += launch.runs * (gpu.launch + gpu_launch_seconds(gpu, launch, count,
                                                              demand.working_set.bytes(count)));
  }
  return {std::max(seconds, gpu.call)};
}

double predict_energy(const EnergyProfile& energy, const Demand& demand, double count,
                      double seconds) {
  double joules = energy.base_watts * seconds;
  for (const LaunchDemand& launch : demand.launches) {
    joules += launch.runs * (dot(total_work(launch, count),
                                 costs_at(energy.operations, intensity_of(launch, count))) +
                             energy.traffic.of(launch.footprint, instances_of(launch, count),
                                               demand.working_set.bytes(count)));
  }
  return std::min(joules, energy.most_watts * seconds);
}

}  // namespace

Prediction predict(const DeviceProfile& device, const Demand& demand, double count, int threads) {
  Prediction prediction = device.is_cpu() ? predict_on_cpu(device, demand, count, threads)
                                          : predict_on_gpu(device, demand, count);
  if (device.energy)
    prediction.joules = predict_energy(*device.energy, demand, count, prediction.seconds);
  return prediction;
}

Mix total_work(const LaunchDemand& launch, double count) {
  Mix total;
  for (const PartDemand& part : launch.parts)
    total.add(part.work, part.lanes * instances_of(launch, count));
  return total;
}

double intensity_of(const LaunchDemand& launch, double count) {
  return total_work(launch, count).operations() /
         std::max(launch.footprint.bytes(instances_of(launch, count)), 1.0);
}

double overlap_power(const DeviceProfile& device) { return device.is_gpu ? 3 : 2; }

std::vector<int> thread_counts(int cores) {
  std::vector<int> counts{1};
  for (int count = 2; count < cores; count += count % 3 == 0 ? count / 3 : count / 2)
    counts.push_back(count);
  if (cores > 1) counts.push_back(cores);
  return counts;
}

}  // namespace codegraph::detail
