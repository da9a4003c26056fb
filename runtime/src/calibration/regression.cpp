#include "calibration/regression.hpp"

#include <algorithm>

namespace codegraph::detail {

/// By descent along one coefficient at a time, which for so few is quick and always converges.
std::vector<double> fit_nonnegative(std::span<const Observation> observations) {
  constexpr int sweeps = 4000;
  std::vector<double> coefficients(observations.front().amounts.size());
  std::vector<double> errors;
  errors.reserve(observations.size());
  for (const Observation& one : observations) errors.push_back(one.value / one.scale);

  for (std::size_t step = 0; step < sweeps * coefficients.size(); ++step) {
    const std::size_t which = step % coefficients.size();
    const auto amount = [&](std::size_t at) {
      return observations[at].amounts[which] / observations[at].scale;
    };
    double slope = 0;
    double curvature = 0;
    for (std::size_t at = 0; at < errors.size(); ++at) {
      slope += amount(at) * errors[at];
      curvature += amount(at) * amount(at);
    }
    if (curvature == 0) continue;
    const double change = std::max(slope / curvature, -coefficients[which]);
    coefficients[which] += change;
    for (std::size_t at = 0; at < errors.size(); ++at) errors[at] -= change * amount(at);
  }
  return coefficients;
}

}  // namespace codegraph::detail
