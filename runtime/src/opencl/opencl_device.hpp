#pragma once

#include "device/device.hpp"

namespace codegraph::detail {

/// Devices are numbered across all platforms, CPUs last.
std::shared_ptr<Device> open_opencl(std::size_t number);

}  // namespace codegraph::detail
