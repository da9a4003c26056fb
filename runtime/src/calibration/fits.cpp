#include "calibration/fits.hpp"

namespace codegraph::detail {

std::array<Work, work_names.size()> all_work() {
  std::array<Work, work_names.size()> all{};
  for (std::size_t at = 0; at < all.size(); ++at) all[at] = static_cast<Work>(at);
  return all;
}

Observation observe(const Mix& amounts, double value, double scale) {
  return {{amounts.of.begin(), amounts.of.end()}, value, scale};
}

Mix fit_mix(std::span<const Observation> observations) {
  Mix costs;
  std::ranges::copy(fit_nonnegative(observations), costs.of.begin());
  return costs;
}

Traffic fit_traffic(const Rig& rig, double smallest, double step,
                    const std::function<double(Benchmark, const BenchmarkSizes&)>& cost) {
  Traffic traffic;
  const auto most = static_cast<double>(rig.most_bytes);
  for (double bytes = smallest; bytes <= 2 * most || traffic.read.points.empty(); bytes *= step) {
    std::vector<Observation> observations;
    for (const int read : {1, 4}) {
      const double each = std::min(bytes / (read + 1), most / read);
      const std::int64_t threads = (static_cast<std::int64_t>(each) / 512 * 2 - 1) * 64;
      const double value = cost(read == 1 ? Benchmark::copy : Benchmark::sum_of_four, {threads});
      const double written = static_cast<double>(threads) * sizeof(float);
      // So that noise can make neither free, a write costs from half to four times what a read
      // does.
      observations.push_back({{(read + 0.5) * written, (read + 4) * written}, value, value});
    }
    const std::vector<double> costs = fit_nonnegative(observations);
    traffic.read.points.push_back({bytes, costs[0] + costs[1]});
    traffic.written.points.push_back({bytes, costs[0] / 2 + 4 * costs[1]});
  }
  return traffic;
}

}  // namespace codegraph::detail
