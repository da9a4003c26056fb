// What the families are measured against, beside some of `coupled.hpp`.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "baselines/coupled.hpp"

namespace bench {

/// Row-major `c = alpha * a * b + beta * c`.
struct Product {
  int rows;
  int columns;
  int depth;
  double alpha = 1;
  double beta = 0;
};

template <class T>
using RivalOf = std::function<void(const T* a, const T* b, T* c)>;

/// OpenBLAS's account of itself, with the kernels that it uses; or none if it is not installed.
std::optional<std::string> describe_openblas();

template <class T>
RivalOf<T> product_by_openblas(const Product& product, int threads);

/// The serial function, as the compiler makes it for this processor.
Rival distances_in_serial(int n, int dims);

/// Without TF32. In float64 it uses the tensor cores.
template <class T>
RivalOf<T> product_by_cublas(const Product& product);

/// Several tunings of a kernel that passes the bodies through shared memory. With `approximates`
/// they use the hardware's reciprocal square root, and so are not the serial formula.
Rivals cuda_tiled_gravity(int n, bool approximates);

}  // namespace bench
