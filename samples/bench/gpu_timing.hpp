#pragma once

#include "results.hpp"
#include "work.hpp"

namespace bench {

template <class T>
T* pointer_to(const cg::DeviceView<T>& view) {
  return static_cast<T*>(view.handle());
}

/// The time of one call of each, when 20 are queued and then waited for.
std::vector<double> race_queued(const std::vector<Action>& calls);

/// The back end that is OpenCL on the same GPU as CUDA; or none.
std::optional<std::string> opencl_twin();

/// Read plus written, of a copy far larger than the cache.
double gpu_copy_bandwidth();

}  // namespace bench
