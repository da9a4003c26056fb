#include "baselines/kernels.hpp"

#include "baselines/baselines.hpp"
#include "baselines/cuda_support.cuh"

namespace bench {
namespace {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), std::size_t threads, unsigned block,
            Arguments... arguments) {
  kernel<<<static_cast<unsigned>(threads / block), block>>>(arguments...);
  check(cudaGetLastError());
}

__device__ float2 price(float spot, float strike, float years) {
  const float spread = volatility * sqrtf(years);
  const float d1 = (logf(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  const float discounted = strike * expf(-rate * years);
  const float call =
      0.5F * (spot * erfcf(-0.70710678F * d1) - discounted * erfcf(-0.70710678F * (d1 - spread)));
  return {call, call - spot + discounted};
}

__device__ std::size_t thread_number() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__global__ void price_planar(const float* __restrict__ options, float* __restrict__ prices,
                             std::size_t count) {
  const std::size_t at = thread_number();
  const float2 result = price(options[at], options[count + at], options[2 * count + at]);
  prices[at] = result.x;
  prices[count + at] = result.y;
}

__global__ void price_planar_by_four(const float4* __restrict__ options,
                                     float4* __restrict__ prices, std::size_t fours) {
  const std::size_t at = thread_number();
  const float4 spot = options[at];
  const float4 strike = options[fours + at];
  const float4 years = options[2 * fours + at];
  const float2 p = price(spot.x, strike.x, years.x);
  const float2 q = price(spot.y, strike.y, years.y);
  const float2 r = price(spot.z, strike.z, years.z);
  const float2 s = price(spot.w, strike.w, years.w);
  prices[at] = {p.x, q.x, r.x, s.x};
  prices[fours + at] = {p.y, q.y, r.y, s.y};
}

__global__ void price_interleaved(const float3* __restrict__ options, float2* __restrict__ prices) {
  const float3 option = options[thread_number()];
  prices[thread_number()] = price(option.x, option.y, option.z);
}

__global__ void price_interleaved_by_four(const float4* __restrict__ options,
                                          float4* __restrict__ prices) {
  const std::size_t at = thread_number();
  const float4 a = options[3 * at];
  const float4 b = options[3 * at + 1];
  const float4 c = options[3 * at + 2];
  const float2 p = price(a.x, a.y, a.z);
  const float2 q = price(a.w, b.x, b.y);
  const float2 r = price(b.z, b.w, c.x);
  const float2 s = price(c.y, c.z, c.w);
  prices[2 * at] = {p.x, p.y, q.x, q.y};
  prices[2 * at + 1] = {r.x, r.y, s.x, s.y};
}

__device__ double3 slope(double3 u) {
  return {10 * (u.y - u.x), u.x * (28 - u.z) - u.y, u.x * u.y - 8.0 / 3 * u.z};
}
__device__ double3 ahead(double3 u, double h, double3 k) {
  return {u.x + h * k.x, u.y + h * k.y, u.z + h * k.z};
}

__global__ void advance(double* planes, std::size_t count) {
  const std::size_t at = thread_number();
  double3 u{planes[at], planes[count + at], planes[2 * count + at]};
  for (int step = 0; step < lorenz_steps; ++step) {
    const double3 k1 = slope(u);
    const double3 k2 = slope(ahead(u, lorenz_dt / 2, k1));
    const double3 k3 = slope(ahead(u, lorenz_dt / 2, k2));
    const double3 k4 = slope(ahead(u, lorenz_dt, k3));
    u = ahead(u, lorenz_dt / 6, ahead(ahead(ahead(k1, 2, k2), 2, k3), 1, k4));
  }
  planes[at] = u.x;
  planes[count + at] = u.y;
  planes[2 * count + at] = u.z;
}

__device__ float4 add_multiple(float4 sum, float k, float4 row) {
  return {sum.x + k * row.x, sum.y + k * row.y, sum.z + k * row.z, sum.w + k * row.w};
}

/// A thread for each row of each product, so every access is 16 bytes and coalesced. The rows of
/// the right operand come from the neighbouring lanes, or else through the cache.
template <bool shuffles>
__global__ void multiply_rows(const float4* __restrict__ a, const float4* __restrict__ b,
                              float4* __restrict__ c) {
  const std::size_t at = thread_number();
  const float4 left = a[at];
  const float4 own = b[at];
  const auto right = [&](int row) -> float4 {
    if (!shuffles) return b[at / 4 * 4 + row];
    const auto from_row = [&](float x) { return __shfl_sync(~0U, x, row, 4); };
    return {from_row(own.x), from_row(own.y), from_row(own.z), from_row(own.w)};
  };
  float4 sum = add_multiple({}, left.x, right(0));
  sum = add_multiple(sum, left.y, right(1));
  sum = add_multiple(sum, left.z, right(2));
  c[at] = add_multiple(sum, left.w, right(3));
}

__global__ void multiply_naively(const float* a, const float* b, float* c, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void add(double* x, double k) { *x += k; }

template <class Vector>
const Vector* as(const float* array) {
  return reinterpret_cast<const Vector*>(array);
}

template <class Vector>
Vector* as(float* array) {
  return reinterpret_cast<Vector*>(array);
}

template <unsigned block>
void planar_by_four(const float* options, float* prices, std::size_t count) {
  launch(price_planar_by_four, count / 4, block, as<float4>(options), as<float4>(prices),
         count / 4);
}

template <unsigned block>
void interleaved_by_four(const float* options, float* prices, std::size_t count) {
  launch(price_interleaved_by_four, count / 4, block, as<float4>(options), as<float4>(prices));
}

template <unsigned block>
void lorenz(double* planes, std::size_t count) {
  launch(advance, count, block, planes, count);
}

template <bool shuffles>
void small_products(const float* a, const float* b, float* c, std::size_t count) {
  launch(multiply_rows<shuffles>, 4 * count, 256, as<float4>(a), as<float4>(b), as<float4>(c));
}

}  // namespace

std::vector<PriceOptions> cuda_black_scholes_planar() {
  return {[](const float* options, float* prices, std::size_t count) {
            launch(price_planar, count, 256, options, prices, count);
          },
          planar_by_four<128>, planar_by_four<256>};
}

std::vector<PriceOptions> cuda_black_scholes_interleaved() {
  return {[](const float* options, float* prices, std::size_t count) {
            launch(price_interleaved, count, 256, as<float3>(options), as<float2>(prices));
          },
          interleaved_by_four<128>, interleaved_by_four<256>};
}

std::vector<void (*)(double*, std::size_t)> cuda_lorenz() { return {lorenz<128>, lorenz<256>}; }

std::vector<void (*)(const float*, const float*, float*, std::size_t)> cuda_small_products() {
  return {small_products<true>, small_products<false>};
}

void cuda_naive_product(const float* a, const float* b, float* c, int n) {
  const unsigned blocks = (n + 15) / 16;
  multiply_naively<<<dim3(blocks, blocks), dim3(16, 16)>>>(a, b, c, n);
  check(cudaGetLastError());
}

void cuda_add(double* x, double k) { add<<<1, 1>>>(x, k); }

void cuda_wait() { check(cudaStreamSynchronize(nullptr)); }

double cuda_seconds(const std::function<void()>& queue) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start));
  queue();
  check(cudaEventRecord(stop));
  cuda_wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return 1e-3 * milliseconds;
}

}  // namespace bench
