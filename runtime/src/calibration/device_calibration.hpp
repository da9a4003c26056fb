#pragma once

#include "calibration/meters.hpp"
#include "calibration/rig.hpp"
#include "model/profile_data.hpp"

namespace codegraph::detail {

/// Measures one back end, whose rig is compiled. `report(activity, done)` hears how it goes. With
/// an empty meter, the profile has no energy.
DeviceProfile calibrate_device(Rig& rig, const Meter& meter,
                               const std::function<void(std::string_view, double)>& report);

}  // namespace codegraph::detail
