// What dense linear algebra is measured against. Those that take no `threads` use as many as
// `limit_threads` allows.
#pragma once

#include <optional>
#include <string>

#include "baselines/coupled.hpp"

namespace bench {

/// Row-major `c = alpha * a * b + beta * c`; or the squared distances between the rows of `a` and
/// those of `b`.
struct Product {
  int rows;
  int columns;
  int depth;
  double alpha = 1;
  double beta = 0;
  bool is_of_distances = false;
};

template <class T>
std::vector<RivalOf<T>> product_by_hand(const Product& product);
Rivals normal_product_by_hand(int n);
Rivals normalize_by_hand(int n);

/// OpenBLAS's account of itself, with the kernels that it uses; or none if it is not installed.
std::optional<std::string> describe_openblas();

template <class T>
std::vector<RivalOf<T>> product_by_openblas(const Product& product, int threads);
Rivals normal_product_by_openblas(int n, int threads);
Rivals normalize_by_openblas(int n, int threads);

/// Blocks of threads in registers, and their operands in shared memory.
template <class T>
std::vector<RivalOf<T>> cuda_tiled_product(const Product& product);

/// `n` is 2,048 or 16,384.
Rivals cuda_normal_product(int n);
Rivals cuda_normalize(int n);

/// Without TF32. In float64 it uses the tensor cores.
template <class T>
RivalOf<T> product_by_cublas(const Product& product);
Rival small_products_by_cublas(std::size_t count);
Rival normal_product_by_cublas(int n);
Rival normalize_by_cublas(int n);

}  // namespace bench
