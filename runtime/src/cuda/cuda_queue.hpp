#pragma once

#include <memory>

#include "cuda/driver.hpp"
#include "device/queue.hpp"

namespace codegraph::detail {

std::unique_ptr<Queue> make_cuda_queue(cuda::Context context);

}  // namespace codegraph::detail
