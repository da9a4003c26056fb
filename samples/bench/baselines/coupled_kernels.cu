#include "baselines/coupled.hpp"

#include <cufft.h>
#include <cusparse.h>

#include <array>
#include <cstdint>
#include <memory>

#include "baselines/cuda_support.cuh"

namespace bench {
namespace {

using bench::check;

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

void check(cufftResult result) {
  if (result != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed");
}

__global__ void sweep(const float* __restrict__ now, float* __restrict__ next, int n) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1) return;
  const int at = i * n + j;
  next[at] = 0.2F * (now[at] + now[at - 1] + now[at + 1] + now[at - n] + now[at + n]);
}

__global__ void pull_springs(const int2* __restrict__ ends, const float* __restrict__ rest,
                             const float3* __restrict__ position, float* force, int count) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= count) return;
  const int2 end = ends[at];
  const float3 from = position[end.x];
  const float3 to = position[end.y];
  const float d[3] = {to.x - from.x, to.y - from.y, to.z - from.z};
  const float length = sqrtf(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
  const float tension = (length - rest[at]) / length;
  for (int k = 0; k < 3; ++k) {
    atomicAdd(&force[3 * end.x + k], tension * d[k]);
    atomicAdd(&force[3 * end.y + k], -tension * d[k]);
  }
}

__device__ void add_pull(float4 self, float4 other, float3& sum) {
  const float3 d{other.x - self.x, other.y - self.y, other.z - self.z};
  const float square = d.x * d.x + d.y * d.y + d.z * d.z + 1e-4F;
  const float pull = other.w / (square * sqrtf(square));
  sum = {sum.x + pull * d.x, sum.y + pull * d.y, sum.z + pull * d.z};
}

/// A block of so many warps for each body.
template <int Warps>
__global__ void gravity_by_warps(const float4* __restrict__ bodies, float* __restrict__ out,
                                 int n) {
  __shared__ float partial[Warps][3];
  const float4 self = bodies[blockIdx.x];
  float3 sum{};
#pragma unroll 4
  for (int j = threadIdx.x; j < n; j += 32 * Warps) add_pull(self, bodies[j], sum);
  const float totals[3] = {total_of_lanes(sum.x), total_of_lanes(sum.y), total_of_lanes(sum.z)};
  for (int k = 0; k < 3 && threadIdx.x % 32 == 0; ++k) partial[threadIdx.x / 32][k] = totals[k];
  __syncthreads();
  if (threadIdx.x >= 3) return;
  float total = 0;
  for (int warp = 0; warp < Warps; ++warp) total += partial[warp][threadIdx.x];
  out[3 * blockIdx.x + threadIdx.x] = total;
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

constexpr int longest_short_row = 256;

/// The first blocks each have a long row. In the others, a few lanes share each short one.
template <int lanes>
__global__ void multiply_sparse(const int* __restrict__ starts, const int* __restrict__ columns,
                                const int* __restrict__ long_rows, int long_count, int count,
                                const float* __restrict__ values, const float* __restrict__ x,
                                float* __restrict__ y) {
  const auto sum_from = [&](int at, int end, int step) {
    float sum = 0;
#pragma unroll 4
    for (; at < end; at += step) sum += values[at] * x[columns[at]];
    return sum;
  };
  if (blockIdx.x < long_count) {
    const int row = long_rows[blockIdx.x];
    const float total =
        total_of_block(sum_from(starts[row] + threadIdx.x, starts[row + 1], blockDim.x));
    if (threadIdx.x == 0) y[row] = total;
    return;
  }
  const int row = min(((blockIdx.x - long_count) * blockDim.x + threadIdx.x) / lanes, count - 1);
  const int first = starts[row];
  const bool is_short = starts[row + 1] - first <= longest_short_row;
  const float total = total_of_lanes<lanes>(
      sum_from(first + threadIdx.x % lanes, is_short ? starts[row + 1] : 0, lanes));
  if (is_short && threadIdx.x % lanes == 0) y[row] = total;
}

/// One of cuSPARSE's algorithms, with its analysis done once.
class SparseProduct {
 public:
  SparseProduct(const SparseRows& rows, cusparseSpMVAlg_t algorithm)
      : count_(rows.count()),
        entries_(static_cast<std::int64_t>(rows.columns.size())),
        starts_(allocate<int>(rows.starts.size(), rows.starts.data())),
        columns_(allocate<int>(rows.columns.size(), rows.columns.data())),
        algorithm_(algorithm) {
    check(cusparseCreate(&handle_));
  }
  ~SparseProduct() {
    cusparseDestroySpMat(matrix_);
    cusparseDestroyDnVec(x_);
    cusparseDestroyDnVec(y_);
    cusparseDestroy(handle_);
  }
  SparseProduct(const SparseProduct&) = delete;
  SparseProduct& operator=(const SparseProduct&) = delete;

  /// Every call has the arrays of the first.
  void run(const float* values, const float* x, float* y) {
    if (matrix_ == nullptr) prepare(const_cast<float*>(values), const_cast<float*>(x), y);
    check(with_operands(cusparseSpMV, workspace_.get()));
  }

 private:
  template <class Function, class Last>
  cusparseStatus_t with_operands(Function function, Last last) {
    const float one = 1;
    const float zero = 0;
    return function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_, x_, &zero, y_,
                    CUDA_R_32F, algorithm_, last);
  }

  void prepare(float* values, float* x, float* y) {
    check(cusparseCreateCsr(&matrix_, count_, count_, entries_, starts_.get(), columns_.get(),
                            values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    check(cusparseCreateDnVec(&x_, count_, x, CUDA_R_32F));
    check(cusparseCreateDnVec(&y_, count_, y, CUDA_R_32F));
    std::size_t bytes = 0;
    check(with_operands(cusparseSpMV_bufferSize, &bytes));
    workspace_ = allocate<char>(bytes + 1);
#if CUSPARSE_VERSION >= 12300
    check(with_operands(cusparseSpMV_preprocess, workspace_.get()));
#endif
  }

  std::int64_t count_;
  std::int64_t entries_;
  std::shared_ptr<int> starts_;
  std::shared_ptr<int> columns_;
  std::shared_ptr<char> workspace_;
  cusparseSpMVAlg_t algorithm_;
  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t x_ = nullptr;
  cusparseDnVecDescr_t y_ = nullptr;
};

}  // namespace

Rivals cuda_heat(int n, int sweeps) {
  const std::shared_ptr<float> scratch = allocate<float>(n * n);
  Rivals rivals;
  for (const dim3 block : {dim3(128, 1), dim3(32, 8), dim3(64, 8)}) {
    const auto queue = [=](float* grid, cudaStream_t stream) {
      check(cudaMemcpyAsync(scratch.get(), grid, sizeof(float) * n * n, cudaMemcpyDeviceToDevice,
                            stream));
      for (int left = sweeps; left > 0; --left) {
        sweep<<<dim3((n + block.x - 1) / block.x, (n + block.y - 1) / block.y), block, 0, stream>>>(
            left % 2 == 1 ? scratch.get() : grid, left % 2 == 1 ? grid : scratch.get(), n);
      }
    };
    if (rivals.empty())
      rivals.emplace_back([=](const float*, const float*, float* grid) { queue(grid, nullptr); });
    const auto graph = std::make_shared<std::shared_ptr<CUgraphExec_st>>();
    rivals.emplace_back([=](const float*, const float*, float* grid) {
      if (!*graph) *graph = capture([&](cudaStream_t stream) { queue(grid, stream); });
      check(cudaGraphLaunch(graph->get(), nullptr));
    });
  }
  return rivals;
}

Rivals cuda_sparse(const SparseRows& rows) {
  Rivals rivals;
  for (const cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    const auto product = std::make_shared<SparseProduct>(rows, algorithm);
    rivals.emplace_back(
        [=](const float* values, const float* x, float* y) { product->run(values, x, y); });
  }
  return rivals;
}

Rivals cuda_springs(const Springs& springs) {
  const auto count = static_cast<int>(springs.ends.size());
  const std::shared_ptr<int2> ends = allocate<int2>(count, springs.ends.data());
  const int points = springs.points;
  Rivals rivals;
  for (const int block : {128, 512}) {
    rivals.emplace_back([=](const float* rest, const float* position, float* force) {
      check(cudaMemsetAsync(force, 0, sizeof(float3) * points));
      pull_springs<<<(count + block - 1) / block, block>>>(
          ends.get(), rest, reinterpret_cast<const float3*>(position), force, count);
    });
  }
  return rivals;
}

Rivals cuda_sparse_by_hand(const SparseRows& rows) {
  std::vector<int> long_rows;
  const auto length = [&](int row) { return rows.starts[row + 1] - rows.starts[row]; };
  for (int row = 0; row < rows.count(); ++row) {
    if (length(row) > longest_short_row) long_rows.push_back(row);
  }
  std::sort(long_rows.begin(), long_rows.end(),
            [&](int a, int b) { return length(a) > length(b); });
  const auto upload = [](const std::vector<int>& all) {
    return allocate<int>(all.size(), all.data());
  };
  const std::array tables{upload(rows.starts), upload(rows.columns), upload(long_rows)};
  const int count = rows.count();
  const auto long_count = static_cast<int>(long_rows.size());
  Rivals rivals;
  for (const int block : {256, 512, 1024}) {
    for (const int lanes : {2, 4}) {
      const auto kernel = lanes == 2 ? multiply_sparse<2> : multiply_sparse<4>;
      rivals.emplace_back([=](const float* values, const float* x, float* y) {
        kernel<<<long_count + (count * lanes + block - 1) / block, block>>>(
            tables[0].get(), tables[1].get(), tables[2].get(), long_count, count, values, x, y);
      });
    }
  }
  return rivals;
}

Rivals cuda_gravity_by_warps(int n) {
  const auto rival = [n](auto kernel, int block) -> Rival {
    return [=](const float* bodies, const float*, float* out) {
      kernel<<<n, block>>>(reinterpret_cast<const float4*>(bodies), out, n);
    };
  };
  return {rival(gravity_by_warps<1>, 32), rival(gravity_by_warps<2>, 64),
          rival(gravity_by_warps<4>, 128)};
}

Rivals cuda_tiled_gravity(int n, bool approximates) {
  return {pull_with<32, 1>(n, approximates), pull_with<128, 1>(n, approximates),
          pull_with<256, 1>(n, approximates), pull_with<128, 2>(n, approximates),
          pull_with<256, 2>(n, approximates)};
}

Rival cuda_fft(const std::vector<float>& numbers) {
  const std::shared_ptr<cufftHandle> plan(new cufftHandle, [](cufftHandle* handle) {
    cufftDestroy(*handle);
    delete handle;
  });
  const auto from = allocate<cufftComplex>(numbers.size() / 2, numbers.data());
  check(cufftPlan1d(plan.get(), static_cast<int>(numbers.size() / 2), CUFFT_C2C, 1));
  return [=](const float*, const float*, float* to) {
    check(cufftExecC2C(*plan, from.get(), reinterpret_cast<cufftComplex*>(to), CUFFT_FORWARD));
  };
}

void cuda_copy(const float* from, float* to, std::size_t size) {
  check(cudaMemcpyAsync(to, from, size * sizeof(float), cudaMemcpyDeviceToDevice));
}

}  // namespace bench
