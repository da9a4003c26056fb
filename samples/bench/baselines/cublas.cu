#include <cublas_v2.h>

#include "baselines/cuda_support.cuh"
#include "baselines/large.hpp"

// Its matrices are column-major, so it is asked for the transposes.
namespace bench {
namespace {

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error("cuBLAS failed");
}

std::shared_ptr<cublasContext> open_cublas() {
  cublasHandle_t made = nullptr;
  check_cublas(cublasCreate(&made));
  check_cublas(cublasSetMathMode(made, CUBLAS_DEFAULT_MATH));
  return {made, cublasDestroy};
}

const float one = 1;
const float zero = 0;

__global__ void invert(float* number) { *number = 1 / *number; }

}  // namespace

template <class T>
RivalOf<T> product_by_cublas(const Product& product) {
  return [=, handle = open_cublas()](const T* a, const T* b, T* c) {
    const T alpha = product.alpha;
    const T beta = product.beta;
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

Rival small_products_by_cublas(std::size_t count) {
  return [=, handle = open_cublas()](const float* a, const float* b, float* c) {
    check_cublas(cublasSgemmStridedBatched(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, b,
                                           4, 16, a, 4, 16, &zero, c, 4, 16,
                                           static_cast<int>(count)));
  };
}

Rival normal_product_by_cublas(int n) {
  return [=, handle = open_cublas(), rows = allocate<float>(n)](const float* a, const float* x,
                                                                float* y) {
    check_cublas(
        cublasSgemv(handle.get(), CUBLAS_OP_T, n, n, &one, a, n, x, 1, &zero, rows.get(), 1));
    check_cublas(
        cublasSgemv(handle.get(), CUBLAS_OP_N, n, n, &one, a, n, rows.get(), 1, &zero, y, 1));
  };
}

Rival normalize_by_cublas(int n) {
  const std::shared_ptr<cublasContext> handle = open_cublas();
  check_cublas(cublasSetPointerMode(handle.get(), CUBLAS_POINTER_MODE_DEVICE));
  return [=, total = allocate<float>(1)](const float* x, const float*, float* y) {
    check_cublas(cublasSdot(handle.get(), n, x, 1, x, 1, total.get()));
    invert<<<1, 1>>>(total.get());
    check_cublas(cublasSdgmm(handle.get(), CUBLAS_SIDE_RIGHT, n, 1, x, n, total.get(), 1, y, n));
  };
}

}  // namespace bench
