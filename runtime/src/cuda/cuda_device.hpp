#pragma once

#include "device/device.hpp"

namespace codegraph::detail {

/// A GPU, through its primary context, which the CUDA runtime uses too.
std::shared_ptr<Device> open_cuda(std::size_t number);

/// The device and context that some memory of the caller's is in. Throws `Error` unless all of it
/// is CUDA's: one illegal address would spoil the context for the whole process.
std::shared_ptr<Device> cuda_device_holding(const void* pointer, std::size_t bytes);

}  // namespace codegraph::detail
