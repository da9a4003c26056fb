// The workloads' own code, at -O3 -march=native. Where there are `rows`, the outermost loop makes
// only so many trips.
#pragma once

#include "baselines/large.hpp"

namespace bench {

template <class T>
RivalOf<T> matmul_in_serial(int n, int rows);
Rival gemm_in_serial(const Product& product, int rows);
Rival distances_in_serial(int n, int dims, int rows);
Rival normal_product_in_serial(int n);
Rival normalize_in_serial(int n);
Rival heat_in_serial(int n, int sweeps);
Rival gravity_in_serial(int n);
Rival sparse_in_serial(const SparseRows& rows);
Rival springs_in_serial(const Springs& springs);
Rival fft_in_serial(int n);

}  // namespace bench
