#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#endif

#include <memory>

#include "baselines/cuda_support.cuh"
#include "baselines/skeletons.hpp"

namespace bench {
namespace {

struct Axpy {
  __device__ float operator()(float a, float b) const { return axpy_factor * a + b; }
};

struct ProductAt {
  const float* a;
  const float* b;

  __device__ float operator()(int at) const { return a[at] * b[at]; }
};

__global__ void axpy_by_fours(const float4* __restrict__ a, const float4* __restrict__ b,
                              float4* __restrict__ c) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 x = a[at];
  const float4 y = b[at];
  c[at] = {Axpy()(x.x, y.x), Axpy()(x.y, y.y), Axpy()(x.z, y.z), Axpy()(x.w, y.w)};
}

/// Each thread has `Rows` outputs of a column, so that they share what it reads of the tile.
template <int Width, int Height, int Rows>
__global__ __launch_bounds__(Width* Height) void filter_by_tiles(const float* __restrict__ in,
                                                                 float* __restrict__ out,
                                                                 int side) {
  __shared__ float tile[Height * Rows + 4][Width + 4];
  const int left = blockIdx.x * Width;
  const int top = blockIdx.y * Height * Rows;
  const auto clamp = [side](int at) { return min(max(at, 0), side - 1); };
#pragma unroll
  for (int y = threadIdx.y; y < Height * Rows + 4; y += Height) {
    const float* row = in + clamp(top + y - 2) * side;
    tile[y][threadIdx.x + 2] = row[left + threadIdx.x];
    const int edge = threadIdx.x < 2 ? threadIdx.x : Width + threadIdx.x;
    if (threadIdx.x < 4) tile[y][edge] = row[clamp(left + edge - 2)];
  }
  __syncthreads();
#pragma unroll
  for (int own = 0; own < Rows; ++own) {
    const int row = threadIdx.y * Rows + own;
    float sum = 0;
#pragma unroll
    for (int y = -2; y <= 2; ++y) {
#pragma unroll
      for (int x = -2; x <= 2; ++x)
        sum += filter_weight(y, x) * tile[row + y + 2][threadIdx.x + x + 2];
    }
    out[(top + row) * side + left + threadIdx.x] = sum;
  }
}

template <int Width, int Height, int Rows>
Rival filter_with(int side) {
  return [=](const float* in, const float*, float* out) {
    filter_by_tiles<Width, Height, Rows>
        <<<dim3(side / Width, side / (Height * Rows)), dim3(Width, Height)>>>(in, out, side);
    check(cudaGetLastError());
  };
}

// The solver's threads each have a cell, and so move 16 bytes of every array.
constexpr int cells_of_a_block = 256;

struct Slopes {
  double2* of[6];
  double weights[6];
  double errors[6];
};

__global__ void find_slopes(const double2* __restrict__ x, double2* __restrict__ slopes,
                            int cells) {
  const int at = blockIdx.x * cells_of_a_block + threadIdx.x;
  const double2 own = x[at];
  const double2 left = x[at == 0 ? cells - 1 : at - 1];
  const double2 right = x[at == cells - 1 ? 0 : at + 1];
  slopes[at] = {ode::slope_of_first(own.x, own.y, left.x + right.x),
                ode::slope_of_second(own.x, own.y, left.y + right.y)};
}

template <int Count>
__global__ void find_stage(const double2* __restrict__ x, Slopes k, double dt,
                           double2* __restrict__ next) {
  const int at = blockIdx.x * cells_of_a_block + threadIdx.x;
  double2 sum = {};
#pragma unroll
  for (int one = 0; one < Count; ++one) {
    const double2 slope = k.of[one][at];
    sum = {sum.x + k.weights[one] * slope.x, sum.y + k.weights[one] * slope.y};
  }
  const double2 own = x[at];
  next[at] = {own.x + dt * sum.x, own.y + dt * sum.y};
}

/// The bits of reals that are not negative are ordered as they are.
__device__ void take_largest(double own, double* largest) {
  using Reduce = cub::BlockReduce<double, cells_of_a_block>;
  __shared__ Reduce::TempStorage storage;
  own = Reduce(storage).Reduce(own, [](double a, double b) { return fmax(a, b); });
  if (threadIdx.x == 0) atomicMax(reinterpret_cast<long long*>(largest), __double_as_longlong(own));
}

__global__ void find_pace(const double2* __restrict__ x, const double2* __restrict__ slopes,
                          double* largest) {
  const int at = blockIdx.x * cells_of_a_block + threadIdx.x;
  take_largest(
      fmax(fabs(slopes[at].x) / (1 + fabs(x[at].x)), fabs(slopes[at].y) / (1 + fabs(x[at].y))),
      largest);
}

/// The errors are reduced as they are found, and never stored.
__global__ void finish_step(const double2* __restrict__ x, Slopes k, double dt,
                            double2* __restrict__ next, double* largest) {
  const int at = blockIdx.x * cells_of_a_block + threadIdx.x;
  const double2 own = x[at];
  const double2 first = k.of[0][at];
  double2 sum = {};
  double2 error = {};
#pragma unroll
  for (int one = 0; one < 6; ++one) {
    if (one == 1) continue;
    const double2 slope = k.of[one][at];
    sum = {sum.x + k.weights[one] * slope.x, sum.y + k.weights[one] * slope.y};
    error = {error.x + k.errors[one] * slope.x, error.y + k.errors[one] * slope.y};
  }
  next[at] = {own.x + dt * sum.x, own.y + dt * sum.y};
  const auto scaled = [&](double of_error, double of_x, double of_slope) {
    return fabs(dt * of_error) /
           (ode::tolerance + ode::tolerance * (fabs(of_x) + dt * fabs(of_slope)));
  };
  take_largest(fmax(scaled(error.x, own.x, first.x), scaled(error.y, own.y, first.y)), largest);
}

}  // namespace

SkeletonRivals cub_algorithms(std::size_t size) {
  constexpr std::size_t scratch_bytes = std::size_t{64} << 20U;
  const auto count = static_cast<int>(size);
  const auto scratch = allocate<char>(scratch_bytes);
  const auto total = allocate<float>(1);
  const auto reduce = [=](auto terms, float* result) {
    std::size_t bytes = scratch_bytes;
    check(cub::DeviceReduce::Sum(scratch.get(), bytes, terms, total.get(), count));
    check(cudaMemcpy(result, total.get(), sizeof(float), cudaMemcpyDeviceToHost));
  };

  SkeletonRivals rivals;
  rivals.axpy = {[=](const float* a, const float* b, float* c) {
    axpy_by_fours<<<count / 4 / 256, 256>>>(reinterpret_cast<const float4*>(a),
                                            reinterpret_cast<const float4*>(b),
                                            reinterpret_cast<float4*>(c));
    check(cudaGetLastError());
  }};
#if CUB_VERSION >= 200800
  rivals.axpy.push_back([=](const float* a, const float* b, float* c) {
    check(cub::DeviceTransform::Transform(cuda::std::make_tuple(a, b), c, count, Axpy()));
  });
#endif
  rivals.sum = {[=](const float* a, const float*, float* c) { reduce(a, c); }};
  rivals.dot = {[=](const float* a, const float* b, float* c) {
    reduce(thrust::make_transform_iterator(thrust::make_counting_iterator(0), ProductAt{a, b}), c);
  }};
  rivals.scan = {[=](const float* a, const float*, float* c) {
    std::size_t bytes = scratch_bytes;
    check(cub::DeviceScan::InclusiveSum(scratch.get(), bytes, a, c, count));
  }};
  return rivals;
}

Rivals cuda_tiled_filter(int side) {
  return {filter_with<32, 8, 4>(side), filter_with<64, 4, 8>(side), filter_with<128, 2, 8>(side),
          filter_with<128, 2, 16>(side), filter_with<256, 1, 16>(side)};
}

std::function<ode::Steps(double*, double)> cuda_ode_solver(int size) {
  const int cells = size / 2;
  const auto arrays = allocate<double2>(std::size_t{7} * cells);
  const auto largest = allocate<double>(1);
  return [=](double* state, double end) {
    const int blocks = cells / cells_of_a_block;
    Slopes k{};
    for (int one = 0; one < 6; ++one) k.of[one] = arrays.get() + std::size_t(one) * cells;
    auto* x = reinterpret_cast<double2*>(state);
    double2* next = arrays.get() + std::size_t{6} * cells;
    const auto reduced = [&](auto launch) {
      check(cudaMemsetAsync(largest.get(), 0, sizeof(double)));
      launch();
      double result = 0;
      check(cudaMemcpy(&result, largest.get(), sizeof result, cudaMemcpyDeviceToHost));
      return result;
    };
    const auto attempt = [&](double dt) {
      const std::array stages{find_stage<1>, find_stage<2>, find_stage<3>, find_stage<4>,
                              find_stage<5>};
      find_slopes<<<blocks, cells_of_a_block>>>(x, k.of[0], cells);
      for (int stage = 0; stage < 5; ++stage) {
        std::copy_n(ode::stage_weights[stage], 5, k.weights);
        stages[stage]<<<blocks, cells_of_a_block>>>(x, k, dt, next);
        find_slopes<<<blocks, cells_of_a_block>>>(next, k.of[stage + 1], cells);
      }
      for (int one = 0; one < 6; ++one) {
        k.weights[one] = ode::fifth_order[one];
        k.errors[one] = ode::fifth_order[one] - ode::fourth_order[one];
      }
      return reduced(
          [&] { finish_step<<<blocks, cells_of_a_block>>>(x, k, dt, next, largest.get()); });
    };
    find_slopes<<<blocks, cells_of_a_block>>>(x, k.of[0], cells);
    const double pace =
        reduced([&] { find_pace<<<blocks, cells_of_a_block>>>(x, k.of[0], largest.get()); });
    const ode::Steps steps =
        ode::control_steps(end, 0.1 / pace, attempt, [&] { std::swap(x, next); });
    check(cudaMemcpyAsync(state, x, cells * sizeof(double2), cudaMemcpyDeviceToDevice));
    return steps;
  };
}

}  // namespace bench
