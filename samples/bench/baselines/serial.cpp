#include "baselines/serial.hpp"

#include "workloads/coupled.hpp"
#include "workloads/dense.hpp"

namespace bench {
namespace {

/// Flattened, or the linker might choose a copy of the templates that was compiled with other
/// flags.
template <class T = float>
RivalOf<T> flattened(auto body) {
  return [=](const T* a, const T* b, T* c) __attribute__((flatten)) { body(a, b, c); };
}

/// The loops of `matmul` and of `pairwise_distance`, which cannot be asked for only some rows.
template <class T>
void sum_terms(T* out, int rows, int columns, int depth, const auto& term) {
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      T sum = 0;
      for (int k = 0; k < depth; ++k) sum += term(i, j, k);
      out[i * columns + j] = sum;
    }
  }
}

}  // namespace

template <class T>
RivalOf<T> matmul_in_serial(int n, int rows) {
  return flattened<T>([=](const T* a, const T* b, T* c) {
    sum_terms(c, rows, n, n, [=](int i, int j, int k) { return a[i * n + k] * b[k * n + j]; });
  });
}

template Rival matmul_in_serial<float>(int, int);
template RivalOf<double> matmul_in_serial<double>(int, int);

Rival distances_in_serial(int n, int dims, int rows) {
  return flattened([=](auto* p, auto* q, auto* out) {
    sum_terms(out, rows, n, dims, [=](int i, int j, int k) {
      const float apart = p[i * dims + k] - q[j * dims + k];
      return apart * apart;
    });
  });
}

Rival gemm_in_serial(const Product& product, int rows) {
  return flattened([=](auto* a, auto* b, auto* c) {
    workloads::gemm(static_cast<float>(product.alpha), static_cast<float>(product.beta), a, b, c,
                    rows, product.columns, product.depth);
  });
}

Rival normal_product_in_serial(int n) {
  return flattened([=](auto* a, auto* x, auto* y) { workloads::normal_product(a, x, y, n); });
}

Rival normalize_in_serial(int n) {
  return flattened([=](auto* x, auto*, auto* y) { workloads::normalize(x, y, n); });
}

Rival heat_in_serial(int n, int sweeps) {
  return flattened([=](auto*, auto*, auto* grid) { workloads::heat(grid, n, sweeps); });
}

Rival gravity_in_serial(int n) {
  return flattened([=](auto* bodies, auto*, auto* out) { workloads::gravity(bodies, out, n); });
}

Rival sparse_in_serial(const SparseRows& rows) {
  return flattened([&rows](auto* values, auto* x, auto* y) {
    workloads::sparse_product(rows.starts.data(), rows.columns.data(), values, x, y, rows.count());
  });
}

Rival springs_in_serial(const Springs& springs) {
  return flattened([&springs](auto* rest, auto* position, auto* force) {
    workloads::spring_forces(springs.ends, rest, position, force, springs.points);
  });
}

Rival fft_in_serial(int n) {
  return flattened([=](auto*, auto*, auto* z) { workloads::fft(z, z + n, n); });
}

}  // namespace bench
