// Hand-written CUDA that deals with the host.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace bench {

/// `cudaMemcpy`, either way.
void cuda_copy(void* to, const void* from, std::size_t bytes);

std::shared_ptr<void> cuda_pinned(std::size_t bytes);

/// Two copies of pinned memory at once, one each way.
void cuda_copy_both_ways(void* to_device, const void* from_host, std::size_t up, void* to_host,
                         const void* from_device, std::size_t down);

using ServeRequests =
    std::function<void(const double* requests, double* answers, std::size_t count)>;

/// `asking_lorenz` as one kernel. Each block posts its requests in the host's memory and polls for
/// the answers, while this thread serves those that are posted: a few blocks at a time or, if it
/// `joins` them, all in one batch. `count` is a multiple of `block`.
std::function<void(const ServeRequests&)> cuda_polling_lorenz(double* states, std::size_t count,
                                                              int steps, int block, bool joins);

}  // namespace bench
