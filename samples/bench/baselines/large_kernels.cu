#include "baselines/cuda_support.cuh"
#include "baselines/large.hpp"

namespace bench {
namespace {

/// A block of 256 has a square of 16 * side elements, and each thread side * side of them, in
/// squares of 16 bytes. The next operands are fetched while the last are used.
template <class T, int side, bool is_of_distances>
__global__ __launch_bounds__(256, sizeof(T) * side > 32 ? 1 : 2) void multiply_tiles(
    const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ c, Product p) {
  constexpr int tile = 16 * side;
  constexpr int depth = 8;
  constexpr int each = tile * depth / 256;
  constexpr int run = 16 / sizeof(T);
  __shared__ __align__(16) T left[2][depth][tile + run];
  __shared__ __align__(16) T right[2][depth][tile + run];
  const int top = blockIdx.y * tile;
  const int edge = blockIdx.x * tile;
  const auto place = [](int thread, int at) {
    return at / run * 16 * run + thread * run + at % run;
  };

  T next_left[each];
  T next_right[each];
  const auto fetch = [&](int first) {
    for (int at = 0; at < each; ++at) {
      const int element = at * 256 + threadIdx.x;
      const int k = first + element % depth;
      next_left[at] = k < p.depth ? a[min(top + element / depth, p.rows - 1) * p.depth + k] : 0;
      const int l = is_of_distances ? k : first + element / tile;
      const int j = min(edge + (is_of_distances ? element / depth : element % tile), p.columns - 1);
      next_right[at] = l < p.depth ? b[is_of_distances ? j * p.depth + l : l * p.columns + j] : 0;
    }
  };
  T sums[side][side] = {};
  fetch(0);
  for (int first = 0, turn = 0; first < p.depth; first += depth, turn ^= 1) {
    for (int at = 0; at < each; ++at) {
      const int element = at * 256 + threadIdx.x;
      left[turn][element % depth][element / depth] = next_left[at];
      (is_of_distances ? right[turn][element % depth][element / depth]
                       : right[turn][element / tile][element % tile]) = next_right[at];
    }
    __syncthreads();
    fetch(first + depth);
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      for (int i = 0; i < side; ++i) {
        for (int j = 0; j < side; ++j) {
          const T x = left[turn][k][place(threadIdx.x / 16, i)];
          const T y = right[turn][k][place(threadIdx.x % 16, j)];
          sums[i][j] += is_of_distances ? (x - y) * (x - y) : x * y;
        }
      }
    }
  }
#pragma unroll
  for (int at = 0; at < side * side; ++at) {
    const int i = top + place(threadIdx.x / 16, at / side);
    const int j = edge + place(threadIdx.x % 16, at % side);
    if (i >= p.rows || j >= p.columns) continue;
    T& to = c[i * p.columns + j];
    to = T(p.alpha) * sums[at / side][at % side] + (p.beta == 0 ? 0 : T(p.beta) * to);
  }
}

template <class T, int side>
RivalOf<T> in_tiles(const Product& product) {
  const auto kernel =
      product.is_of_distances ? multiply_tiles<T, side, true> : multiply_tiles<T, side, false>;
  const auto tiles = [](int length) { return (length + 16 * side - 1) / (16 * side); };
  return [=](const T* a, const T* b, T* c) {
    kernel<<<dim3(tiles(product.columns), tiles(product.rows)), 256>>>(a, b, c, product);
  };
}

/// A block keeps a row in its registers between the two uses, while it fetches the next.
template <int block, int fours>
__global__ __launch_bounds__(block) void multiply_twice(const float4* __restrict__ a,
                                                        const float4* __restrict__ x,
                                                        float* __restrict__ y, int n) {
  float4 sums[fours] = {};
  float4 next[fours];
  const auto fetch = [&](int i) {
    for (int at = 0; at < fours && i < n; ++at)
      next[at] = a[(i * fours + at) * block + threadIdx.x];
  };
  fetch(blockIdx.x);
  for (int i = blockIdx.x; i < n; i += gridDim.x) {
    float4 row[fours];
    for (int at = 0; at < fours; ++at) row[at] = next[at];
    fetch(i + gridDim.x);
    float part = 0;
    for (int at = 0; at < fours; ++at) {
      const float4 by = x[at * block + threadIdx.x];
      part += row[at].x * by.x + row[at].y * by.y + row[at].z * by.z + row[at].w * by.w;
    }
    const float t = total_of_block(part);
    for (int at = 0; at < fours; ++at) {
      sums[at] = {sums[at].x + t * row[at].x, sums[at].y + t * row[at].y,
                  sums[at].z + t * row[at].z, sums[at].w + t * row[at].w};
    }
  }
  for (int at = 0; at < fours; ++at) {
    const float values[4] = {sums[at].x, sums[at].y, sums[at].z, sums[at].w};
    for (int k = 0; k < 4; ++k) atomicAdd(&y[4 * (at * block + threadIdx.x) + k], values[k]);
  }
}

__global__ void total_squares(const float4* __restrict__ x, float* __restrict__ totals, int fours) {
  float sum = 0;
#pragma unroll 4
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < fours; at += gridDim.x * blockDim.x) {
    const float4 v = x[at];
    sum += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  sum = total_of_block(sum);
  if (threadIdx.x == 0) totals[blockIdx.x] = sum;
}

/// Each block adds up the totals for itself. There are no more than it has threads.
__global__ void divide_by_total(const float4* __restrict__ x, const float* __restrict__ totals,
                                float4* __restrict__ y, int fours) {
  const float total = total_of_block(threadIdx.x < gridDim.x ? totals[threadIdx.x] : 0);
#pragma unroll 4
  for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < fours; at += gridDim.x * blockDim.x) {
    const float4 v = x[at];
    y[at] = {v.x / total, v.y / total, v.z / total, v.w / total};
  }
}

int count_multiprocessors() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

const float4* in_fours(const float* array) { return reinterpret_cast<const float4*>(array); }

}  // namespace

template <class T>
std::vector<RivalOf<T>> cuda_tiled_product(const Product& product) {
  return {in_tiles<T, 4>(product), in_tiles<T, 8>(product)};
}

template Rivals cuda_tiled_product<float>(const Product&);
template std::vector<RivalOf<double>> cuda_tiled_product<double>(const Product&);

Rivals cuda_normal_product(int n) {
  const auto rival = [n](auto kernel, int block, int blocks_each) -> Rival {
    return [=, blocks = blocks_each * count_multiprocessors()](const float* a, const float* x,
                                                               float* y) {
      check(cudaMemsetAsync(y, 0, sizeof(float) * n));
      kernel<<<blocks, block>>>(in_fours(a), in_fours(x), y, n);
    };
  };
  if (n == 2048)
    return {rival(multiply_twice<256, 2>, 256, 2), rival(multiply_twice<512, 1>, 512, 1)};
  return {rival(multiply_twice<512, 8>, 512, 1), rival(multiply_twice<1024, 4>, 1024, 1)};
}

Rivals cuda_normalize(int n) {
  const std::shared_ptr<float> totals = allocate<float>(1024);
  return map_each<Rival>(std::vector{512, 1024}, [&](int block) {
    return [=, blocks = std::min(2048 / block * count_multiprocessors(), block)](
               const float* x, const float*, float* y) {
      total_squares<<<blocks, block>>>(in_fours(x), totals.get(), n / 4);
      divide_by_total<<<blocks, block>>>(in_fours(x), totals.get(), reinterpret_cast<float4*>(y),
                                         n / 4);
    };
  });
}

}  // namespace bench
