#include "baselines/baselines.hpp"

#if defined(__AVX2__) && defined(__FMA__)

#include <immintrin.h>

#include <array>
#include <cstring>

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#define LIBMVEC(name) asm("_ZGVeN16v_" name)
#else
#define VECTOR_BYTES 32
#define LIBMVEC(name) asm("_ZGVdN8v_" name)
#endif

namespace bench {

using Floats = float __attribute__((vector_size(VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(VECTOR_BYTES)));

extern "C" [[gnu::const]] Floats vector_log(Floats) LIBMVEC("logf");
extern "C" [[gnu::const]] Floats vector_exp(Floats) LIBMVEC("expf");
extern "C" [[gnu::const]] Floats vector_erfc(Floats) LIBMVEC("erfcf");

namespace {

template <class Vector, class T>
Vector load(const T* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector, class T>
void store(T* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

#ifdef __AVX512F__
Floats vector_sqrt(Floats x) { return _mm512_maskz_sqrt_ps(0xFFFF, x); }
Floats in_every_row(const float* row) {
  return _mm512_maskz_broadcast_f32x4(0xFFFF, _mm_loadu_ps(row));
}
template <int column>
Floats along_rows(Floats x) {
  return _mm512_maskz_permute_ps(0xFFFF, x, 0x55 * column);
}
#else
Floats vector_sqrt(Floats x) { return _mm256_sqrt_ps(x); }
Floats in_every_row(const float* row) {
  return _mm256_set_m128(_mm_loadu_ps(row), _mm_loadu_ps(row));
}
template <int column>
Floats along_rows(Floats x) {
  return _mm256_permute_ps(x, 0x55 * column);
}
#endif

constexpr std::size_t float_lanes = VECTOR_BYTES / sizeof(float);
constexpr std::size_t double_lanes = VECTOR_BYTES / sizeof(double);

/// Each step is done for all the vectors before the next, so that the calls overlap.
template <std::size_t vectors>
void black_scholes(const float* options, float* prices, std::size_t count, std::size_t begin,
                   std::size_t end) {
  for (std::size_t first = begin; first < end; first += vectors * float_lanes) {
    const auto plane = [&](std::size_t which, std::size_t v) {
      return which * count + first + v * float_lanes;
    };
    const auto option = [&](std::size_t which, std::size_t v) {
      return load<Floats>(options + plane(which, v));
    };
    std::array<Floats, vectors> d1;
    std::array<Floats, vectors> d2;
    std::array<Floats, vectors> discounted;
    for (std::size_t v = 0; v < vectors; ++v) d1[v] = option(0, v) / option(1, v);
    for (std::size_t v = 0; v < vectors; ++v) d2[v] = volatility * vector_sqrt(option(2, v));
    for (std::size_t v = 0; v < vectors; ++v) d1[v] = vector_log(d1[v]);
    for (std::size_t v = 0; v < vectors; ++v) {
      d1[v] = (d1[v] + (rate + volatility * volatility / 2) * option(2, v)) / d2[v];
      d2[v] = d1[v] - d2[v];
    }
    for (std::size_t v = 0; v < vectors; ++v)
      discounted[v] = option(1, v) * vector_exp(-rate * option(2, v));
    for (std::size_t v = 0; v < vectors; ++v) d1[v] = vector_erfc(-0.70710678F * d1[v]);
    for (std::size_t v = 0; v < vectors; ++v) d2[v] = vector_erfc(-0.70710678F * d2[v]);
    for (std::size_t v = 0; v < vectors; ++v) {
      const Floats call = 0.5F * (option(0, v) * d1[v] - discounted[v] * d2[v]);
      store(prices + plane(0, v), call);
      store(prices + plane(1, v), call - option(0, v) + discounted[v]);
    }
  }
}

struct Point {
  Doubles x;
  Doubles y;
  Doubles z;
};

Point slope(Point u) {
  return {10 * (u.y - u.x), u.x * (28 - u.z) - u.y, u.x * u.y - 8.0 / 3 * u.z};
}
Point ahead(Point u, double h, Point k) { return {u.x + h * k.x, u.y + h * k.y, u.z + h * k.z}; }

/// Several vectors go through each stage together, since one alone would wait on its own results.
template <std::size_t vectors>
[[gnu::flatten]] void lorenz(double* states, std::size_t count, std::size_t begin,
                             std::size_t end) {
  for (std::size_t first = begin; first < end; first += vectors * double_lanes) {
    const auto plane = [&](std::size_t which, std::size_t v) {
      return states + which * count + first + v * double_lanes;
    };
    std::array<Point, vectors> u;
    for (std::size_t v = 0; v < vectors; ++v) {
      u[v] = {load<Doubles>(plane(0, v)), load<Doubles>(plane(1, v)), load<Doubles>(plane(2, v))};
    }
    for (int step = 0; step < lorenz_steps; ++step) {
      std::array<Point, vectors> k;
      std::array<Point, vectors> sum;
      const auto stage = [&](double h, double weight) {
#pragma GCC unroll 8
        for (std::size_t v = 0; v < vectors; ++v) {
          k[v] = slope(ahead(u[v], h, k[v]));
          sum[v] = ahead(sum[v], weight, k[v]);
        }
      };
#pragma GCC unroll 8
      for (std::size_t v = 0; v < vectors; ++v) sum[v] = k[v] = slope(u[v]);
      stage(lorenz_dt / 2, 2);
      stage(lorenz_dt / 2, 2);
      stage(lorenz_dt, 1);
#pragma GCC unroll 8
      for (std::size_t v = 0; v < vectors; ++v) u[v] = ahead(u[v], lorenz_dt / 6, sum[v]);
    }
    for (std::size_t v = 0; v < vectors; ++v) {
      store(plane(0, v), u[v].x);
      store(plane(1, v), u[v].y);
      store(plane(2, v), u[v].z);
    }
  }
}

/// Rows of the product, several to a register. The work is in waiting for memory, so the tunings
/// are how far ahead to prefetch, and whether to write around the cache.
template <std::size_t prefetch, bool streams>
void matmul(const float* a, const float* b, float* c, std::size_t /*count*/, std::size_t begin,
            std::size_t end) {
  for (std::size_t at = 16 * begin; at < 16 * end; at += 16) {
    if (prefetch > 0) {
      __builtin_prefetch(a + at + prefetch);
      __builtin_prefetch(b + at + prefetch);
      if (!streams) __builtin_prefetch(c + at + prefetch, 1);
    }
    for (std::size_t first = at; first < at + 16; first += float_lanes) {
      const auto left = load<Floats>(a + first);
      const Floats rows = along_rows<0>(left) * in_every_row(b + at) +
                          along_rows<1>(left) * in_every_row(b + at + 4) +
                          along_rows<2>(left) * in_every_row(b + at + 8) +
                          along_rows<3>(left) * in_every_row(b + at + 12);
      if (streams) {
        // A vector's memory is aligned to 16 bytes, and no more.
        for (std::size_t row = 0; row < float_lanes; row += 4) {
          _mm_stream_ps(c + first + row,
                        __m128{rows[row], rows[row + 1], rows[row + 2], rows[row + 3]});
        }
      } else {
        store(c + first, rows);
      }
    }
  }
  _mm_sfence();
}

template <std::size_t options, std::size_t trajectories, std::size_t prefetch, bool streams>
constexpr Baselines tuning{shared_out<black_scholes<options>, options * float_lanes>,
                           shared_out<lorenz<trajectories>, trajectories * double_lanes>,
                           shared_out<matmul<prefetch, streams>, 1>};

}  // namespace

std::vector<Baselines> hand_written_simd() {
  return {tuning<1, 2, 0, false>, tuning<2, 3, 512, false>, tuning<4, 4, 0, true>,
          tuning<8, 6, 512, true>};
}

}  // namespace bench

#else

std::vector<bench::Baselines> bench::hand_written_simd() { return {}; }

#endif
