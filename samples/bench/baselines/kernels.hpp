// Hand-written CUDA. Each function queues a kernel on the default stream; where there are several
// for one workload, the fastest counts. `count` is a multiple of 1024.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace bench {

using PriceOptions = void (*)(const float* options, float* prices, std::size_t count);

std::vector<PriceOptions> cuda_black_scholes_planar();
std::vector<PriceOptions> cuda_black_scholes_interleaved();
std::vector<void (*)(double* planes, std::size_t count)> cuda_lorenz();
std::vector<void (*)(const float* a, const float* b, float* c, std::size_t count)>
cuda_small_products();

/// A thread for each element, as the paper's baseline has.
void cuda_naive_product(const float* a, const float* b, float* c, int n);

void cuda_add(double* x, double k);
void cuda_wait();

/// By events around whatever `queue` queues.
double cuda_seconds(const std::function<void()>& queue);

}  // namespace bench
