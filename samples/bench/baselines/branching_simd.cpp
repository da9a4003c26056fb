#include "baselines/branching.hpp"

#if defined(__AVX2__) && defined(__FMA__)

#include <array>
#include <cmath>

#include "baselines/rivals.hpp"
#include "workloads/branching.hpp"

namespace bench {
namespace {

#ifdef __AVX512F__
constexpr int doubles_in_a_vector = 8;
#define ON_DOUBLES(name) asm("_ZGVeN8v_" name)
#else
constexpr int doubles_in_a_vector = 4;
#define ON_DOUBLES(name) asm("_ZGVdN4v_" name)
#endif

using Reals [[gnu::vector_size(8 * doubles_in_a_vector)]] = double;
using Truths = decltype(Reals() < Reals());

bool any(Truths truths) {
  long some = 0;
  for (int lane = 0; lane < doubles_in_a_vector; ++lane) some |= truths[lane];
  return some != 0;
}

/// One field of each lane's pair.
Reals field_of(const double* pairs) {
  Reals field{};
  for (int lane = 0; lane < doubles_in_a_vector; ++lane) field[lane] = pairs[2 * lane];
  return field;
}

void put(double* to, Reals values) {
  for (int lane = 0; lane < doubles_in_a_vector; ++lane) to[lane] = values[lane];
}

void find_roots(const double* /*table*/, const double* __restrict in, double* __restrict out,
                std::size_t /*count*/, std::size_t begin, std::size_t end) {
#pragma omp simd
  for (std::size_t at = begin; at < end; ++at) {
    const double* c = in + 3 * at;
    const double discriminant = c[1] * c[1] - 4 * c[0] * c[2];
    const double q = -0.5 * (c[1] + std::copysign(std::sqrt(discriminant), c[1]));
    const double first = q / c[0];
    const double second = c[2] / q;
    const double lesser = first < second ? first : second;
    const double greater = first < second ? second : first;
    out[2 * at] = discriminant < 0 ? 0 : lesser;
    out[2 * at + 1] = discriminant < 0 ? 0 : greater;
  }
}

/// A few vectors go together until all their lanes have finished. `step` takes the number of one,
/// and returns the lanes that go on.
template <int vectors>
void iterate(int most_steps, const auto& step) {
  for (int trip = 0; trip < most_steps; ++trip) {
    Truths going{};
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) going |= step(v);
    if (!any(going)) return;
  }
}

}  // namespace

extern "C" [[gnu::const]] Reals vector_sin(Reals) ON_DOUBLES("sin");
extern "C" [[gnu::const]] Reals vector_cos(Reals) ON_DOUBLES("cos");

namespace {

template <int vectors>
[[gnu::flatten]] void solve_kepler(const double* /*table*/, const double* in, double* out,
                                   std::size_t /*count*/, std::size_t begin, std::size_t end) {
  for (std::size_t at = begin; at < end; at += vectors * doubles_in_a_vector) {
    std::array<Reals, vectors> mean;
    std::array<Reals, vectors> eccentricity;
    for (int v = 0; v < vectors; ++v) {
      mean[v] = field_of(in + 2 * (at + v * doubles_in_a_vector));
      eccentricity[v] = field_of(in + 2 * (at + v * doubles_in_a_vector) + 1);
    }
    std::array<Reals, vectors> anomaly = mean;
    iterate<vectors>(30, [&](int v) {
      const Reals residual = anomaly[v] - eccentricity[v] * vector_sin(anomaly[v]) - mean[v];
      const Truths goes_on = (residual >= 1e-12) | (residual <= -1e-12);
      if (any(goes_on))
        anomaly[v] -= goes_on ? residual / (1 - eccentricity[v] * vector_cos(anomaly[v])) : 0;
      return goes_on;
    });
    for (int v = 0; v < vectors; ++v) put(out + at + v * doubles_in_a_vector, anomaly[v]);
  }
}

/// A point that has escaped never comes back, so its lane needs no mask.
template <int vectors>
[[gnu::flatten]] void count_steps(const double* /*table*/, const double* in, double* out,
                                  std::size_t /*count*/, std::size_t begin, std::size_t end) {
  for (std::size_t at = begin; at < end; at += vectors * doubles_in_a_vector) {
    std::array<Reals, vectors> re;
    std::array<Reals, vectors> im;
    for (int v = 0; v < vectors; ++v) {
      re[v] = field_of(in + 2 * (at + v * doubles_in_a_vector));
      im[v] = field_of(in + 2 * (at + v * doubles_in_a_vector) + 1);
    }
    std::array<Reals, vectors> x{};
    std::array<Reals, vectors> y{};
    std::array<Reals, vectors> steps{};
    iterate<vectors>(escape_limit, [&](int v) {
      const Truths goes_on = x[v] * x[v] + y[v] * y[v] <= 4;
      const Reals next = x[v] * x[v] - y[v] * y[v] + re[v];
      y[v] = 2 * x[v] * y[v] + im[v];
      x[v] = next;
      steps[v] = goes_on ? steps[v] + 1 : steps[v];
      return goes_on;
    });
    for (int v = 0; v < vectors; ++v) put(out + at + v * doubles_in_a_vector, steps[v]);
  }
}

[[gnu::flatten]] void look_up(const double* __restrict table, const double* __restrict in,
                              double* __restrict out, std::size_t /*count*/, std::size_t begin,
                              std::size_t end) {
#pragma omp simd
  for (std::size_t at = begin; at < end; ++at)
    out[at] = workloads::interpolate(table, table_size, in[at]);
}

}  // namespace

std::vector<Solver> simd_solvers(Branching work) {
  if (work == Branching::quadratic_roots) return {shared_out<find_roots, 32>};
  if (work == Branching::eccentric_anomaly)
    return {shared_out<solve_kepler<1>, 32>, shared_out<solve_kepler<2>, 32>,
            shared_out<solve_kepler<4>, 32>};
  if (work == Branching::escape_time)
    return {shared_out<count_steps<1>, 32>, shared_out<count_steps<2>, 32>,
            shared_out<count_steps<4>, 32>};
  return {shared_out<look_up, 32>};
}

}  // namespace bench

#else

std::vector<bench::Solver> bench::simd_solvers(Branching /*work*/) { return {}; }

#endif
