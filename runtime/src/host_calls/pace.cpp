#include "host_calls/pace.hpp"

#include <algorithm>
#include <bit>

namespace codegraph::detail {

Pace::Estimate Pace::estimate() const {
  constexpr double work_over_latency = 30;
  constexpr double growth = 8;
  const std::scoped_lock lock(mutex_);
  if (samples_.empty()) return {};
  const Sample small = samples_.begin()->second;
  const Sample large = samples_.rbegin()->second;
  if (large.requests < 2 * small.requests)
    return {large.seconds, static_cast<std::size_t>(growth * large.requests), work_, joining_};

  const double each =
      std::max(large.seconds - small.seconds, 0.0) / (large.requests - small.requests);
  const double latency = std::max(small.seconds - each * small.requests, 0.0);
  const double ample =
      std::min(work_over_latency * latency / std::max(each + joining_, 1e-15), 1e15);
  return {latency, static_cast<std::size_t>(ample), work_, joining_};
}

/// A slow batch may only have lost its core for a while, so it counts for less than a quick one.
void Pace::note(std::size_t requests, double seconds, double work) {
  const Sample fresh{static_cast<double>(requests), seconds};
  const std::scoped_lock lock(mutex_);
  Sample& kept = samples_.try_emplace(std::bit_width(requests), fresh).first->second;
  const double weight = seconds / fresh.requests < kept.seconds / kept.requests ? 0.5 : 0.125;
  kept.requests += weight * (fresh.requests - kept.requests);
  kept.seconds += weight * (fresh.seconds - kept.seconds);
  work_ = work / fresh.requests;
}

void Pace::note_joining(std::size_t requests, double seconds) {
  const double each = seconds / static_cast<double>(requests);
  const std::scoped_lock lock(mutex_);
  joining_ += (each - joining_) * (joining_ == 0 || each < joining_ ? 1 : 0.125);
}

}  // namespace codegraph::detail
