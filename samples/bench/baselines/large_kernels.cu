#include <cublas_v2.h>

#include <memory>

#include "baselines/cuda_support.cuh"
#include "baselines/large.hpp"

namespace bench {
namespace {

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error("cuBLAS failed");
}

/// Each thread has `Own` bodies, so that one read of shared memory serves them all.
template <int Block, int Own, bool Approximates>
__global__ __launch_bounds__(Block) void pull_by_tiles(const float4* __restrict__ bodies,
                                                       float3* __restrict__ out, int n) {
  __shared__ float4 tile[Block];
  const int first_own = blockIdx.x * Block * Own + threadIdx.x;
  float4 self[Own];
  float3 sum[Own] = {};
  for (int own = 0; own < Own; ++own) self[own] = bodies[first_own + own * Block];
  for (int first = 0; first < n; first += Block) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (int j = 0; j < Block; ++j) {
      const float4 other = tile[j];
#pragma unroll
      for (int own = 0; own < Own; ++own) {
        const float3 d{other.x - self[own].x, other.y - self[own].y, other.z - self[own].z};
        const float square = d.x * d.x + d.y * d.y + d.z * d.z + 1e-4F;
        const float inverse = rsqrtf(square);
        const float pull = Approximates ? other.w * inverse * inverse * inverse
                                        : other.w / (square * sqrtf(square));
        sum[own] = {sum[own].x + pull * d.x, sum[own].y + pull * d.y, sum[own].z + pull * d.z};
      }
    }
    __syncthreads();
  }
  for (int own = 0; own < Own; ++own) out[first_own + own * Block] = sum[own];
}

template <int Block, int Own>
Rival pull_with(int n, bool approximates) {
  return [=](const float* bodies, const float*, float* out) {
    const auto kernel =
        approximates ? pull_by_tiles<Block, Own, true> : pull_by_tiles<Block, Own, false>;
    kernel<<<n / (Block * Own), Block>>>(reinterpret_cast<const float4*>(bodies),
                                         reinterpret_cast<float3*>(out), n);
    check(cudaGetLastError());
  };
}

}  // namespace

template <class T>
RivalOf<T> product_by_cublas(const Product& product) {
  cublasHandle_t made = nullptr;
  check_cublas(cublasCreate(&made));
  const std::shared_ptr<cublasContext> handle(made, cublasDestroy);
  check_cublas(cublasSetMathMode(made, CUBLAS_DEFAULT_MATH));
  return [=](const T* a, const T* b, T* c) {
    const T alpha = product.alpha;
    const T beta = product.beta;
    // Its matrices are column-major, so it is asked for the transposed product.
    const auto multiply = [&](auto gemm) {
      check_cublas(gemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, product.columns, product.rows,
                        product.depth, &alpha, b, product.columns, a, product.depth, &beta, c,
                        product.columns));
    };
    if constexpr (sizeof(T) == 4) {
      multiply(cublasSgemm);
    } else {
      multiply(cublasDgemm);
    }
  };
}

template RivalOf<float> product_by_cublas(const Product&);
template RivalOf<double> product_by_cublas(const Product&);

Rivals cuda_tiled_gravity(int n, bool approximates) {
  return {pull_with<128, 1>(n, approximates), pull_with<256, 1>(n, approximates),
          pull_with<128, 2>(n, approximates), pull_with<256, 2>(n, approximates)};
}

}  // namespace bench
