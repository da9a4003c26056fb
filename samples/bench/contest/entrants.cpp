#include "contest/entrants.hpp"

#include "baselines/large.hpp"

namespace bench {

Entrants heat_entrants(const Arena& arena, int n, int sweeps) {
  if constexpr (has_cuda_baselines) {
    if (arena.is_gpu()) return {{Kind::by_hand, "hand-written CUDA", cuda_heat(n, sweeps), 1.2}};
  }
  return {{Kind::by_hand, "hand-written", heat_by_hand(n, sweeps, arena.threads), 1.1}};
}

Entrants gravity_entrants(const Arena& arena, int n) {
  if constexpr (has_cuda_baselines) {
    if (arena.is_gpu()) {
      return {
          {Kind::by_hand, "hand-tiled, in serial order", cuda_tiled_gravity(n, false), 1.05},
          {Kind::by_hand, "hand-written, with warps for each body", cuda_gravity_by_warps(n), 1.1},
          {Kind::aside, "hand-tiled, with an approximate square root",
           cuda_tiled_gravity(n, true)}};
    }
  }
  return {{Kind::by_hand, "hand-written SIMD", gravity_by_hand(n, arena.threads), 1.1}};
}

Entrants normal_product_entrants(const Arena& arena, int n) {
  if constexpr (has_cuda_baselines) {
    if (arena.is_gpu()) {
      return {{Kind::by_hand, "hand-written, in one pass", cuda_normal_product(n)},
              {Kind::library, "cuBLAS", {normal_product_by_cublas(n)}}};
    }
  }
  return {{Kind::by_hand, "hand-written, in one pass", normal_product_by_hand(n)},
          {Kind::library, "OpenBLAS", normal_product_by_openblas(n, arena.threads)}};
}

}  // namespace bench
