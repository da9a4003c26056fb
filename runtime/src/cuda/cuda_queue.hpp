#pragma once

#include <memory>

#include "cuda/driver.hpp"
#include "device/queue.hpp"

namespace codegraph::detail {

inline void* pointer_to(DeviceAddress address) {
  return static_cast<std::byte*>(address.handle) + address.offset;
}

std::unique_ptr<Queue> make_cuda_queue(cuda::Context context);

/// The context's default stream. It owns nothing, and so may outlive the context.
std::unique_ptr<Queue> default_cuda_queue(cuda::Context context);

}  // namespace codegraph::detail
