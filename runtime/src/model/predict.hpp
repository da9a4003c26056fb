// The cost model: what a program's demand comes to, at a device's prices.
#pragma once

#include "device/staging.hpp"
#include "model/profile_data.hpp"

namespace codegraph::detail {

/// Of a call whose data is where it runs, and warm from the call before.
struct Prediction {
  double seconds = 0;
  std::optional<double> joules;  ///< Only if the device's energy was measured.
  int threads = 0;               ///< Of a CPU.
};

/// A CPU uses so many threads or, if that is 0, the number that is best.
Prediction predict(const DeviceProfile& device, const Demand& demand, double count,
                   int threads = 0);

/// Of one copy.
inline double copy_seconds(const Curve& direction, double bytes) {
  return bytes > 0 ? std::max(bytes, direction.points.front()[0]) * direction.at(bytes) : 0;
}

/// What a call's copies add to its kernels' time. Those of a large batch overlap them.
inline double unhidden_seconds(double copies, double kernels, std::size_t count, double bytes) {
  constexpr auto fewest_bytes = static_cast<double>(fewest_streamed_bytes);
  constexpr double best_overlap = 0.75;
  if (count < large_batch || bytes <= fewest_bytes) return copies;
  return copies - best_overlap * (1 - fewest_bytes / bytes) * std::min(copies, kernels);
}

/// All that a launch does in one run.
Mix total_work(const LaunchDemand& launch, double count);

/// Its operations for each byte that it touches.
double intensity_of(const LaunchDemand& launch, double count);

/// Computing and waiting for memory overlap, though not wholly. The time of both is the norm of the
/// two times, to this power.
double overlap_power(const DeviceProfile& device);

/// The threads that are worth telling apart on a CPU with so many: 1, 2, 3, 4, 6, 8, 12 and so on.
std::vector<int> thread_counts(int cores);

}  // namespace codegraph::detail
