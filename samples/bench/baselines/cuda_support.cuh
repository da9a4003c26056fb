#pragma once

#include <functional>
#include <memory>
#include <stdexcept>

namespace bench {

inline void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

template <class T>
std::shared_ptr<T> allocate(std::size_t size, const void* contents = nullptr) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, size * sizeof(T)));
  if (contents != nullptr)
    check(cudaMemcpy(memory, contents, size * sizeof(T), cudaMemcpyHostToDevice));
  return {memory, cudaFree};
}

using Queue = std::function<void(cudaStream_t)>;

inline std::shared_ptr<CUgraphExec_st> capture(const Queue& queue) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  queue(stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&instance, graph, 0));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
  return {instance, cudaGraphExecDestroy};
}

template <int lanes = 32>
__device__ float total_of_lanes(float value) {
  for (int apart = lanes / 2; apart > 0; apart /= 2) value += __shfl_xor_sync(~0U, value, apart);
  return value;
}

/// Every thread gets it.
__device__ inline float total_of_block(float value) {
  __shared__ float of_warps[32];
  value = total_of_lanes(value);
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  return total_of_lanes(threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : 0);
}

}  // namespace bench
