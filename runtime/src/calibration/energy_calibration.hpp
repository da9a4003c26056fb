#pragma once

#include "calibration/meters.hpp"
#include "calibration/rig.hpp"
#include "model/profile_data.hpp"

namespace codegraph::detail {

/// With so many of a CPU's threads. Nothing, if the meter fails or stands still. `report` hears
/// what share is done.
std::optional<EnergyProfile> calibrate_energy(Rig& rig, const Meter& meter, int threads,
                                              const std::function<void(double)>& report);

}  // namespace codegraph::detail
