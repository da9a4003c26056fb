// The regressions that times and energies have in common.
#pragma once

#include "calibration/regression.hpp"
#include "calibration/rig.hpp"
#include "model/profile_data.hpp"

namespace codegraph::detail {

/// In operations for each byte. Past it, memory plays no part.
inline constexpr double highest_intensity = 32;

std::array<Work, work_names.size()> all_work();

/// What is left of a measurement without one part. Noise must not make a cost negative.
inline double beyond(double whole, double part) { return std::max(whole - part, 0.02 * whole); }

Observation observe(const Mix& amounts, double value, double scale);
Mix fit_mix(std::span<const Observation> observations);

/// At working sets from `smallest` up, each `step` times the last: from the `cost` of a kernel that
/// reads as much as it writes, and of one that mostly reads.
Traffic fit_traffic(const Rig& rig, double smallest, double step,
                    const std::function<double(Benchmark, const BenchmarkSizes&)>& cost);

}  // namespace codegraph::detail
