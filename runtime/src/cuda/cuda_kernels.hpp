#pragma once

#include "cuda/driver.hpp"
#include "device/device.hpp"

namespace codegraph::detail {

/// Loads a module's compiled kernels into a context. Their recordings are CUDA graphs.
std::unique_ptr<DeviceKernels> load_cuda_kernels(cuda::Context context, const std::string& binary,
                                                 const Module& module, int capability);

}  // namespace codegraph::detail
