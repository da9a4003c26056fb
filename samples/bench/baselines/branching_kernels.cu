#include "baselines/branching.hpp"
#include "baselines/cuda_support.cuh"

namespace bench {
namespace {

using Kernel = void (*)(const double*, const double*, double*);

__device__ std::size_t instance() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__global__ void find_roots(const double*, const double* __restrict__ in, double* __restrict__ out) {
  const double3 c = reinterpret_cast<const double3*>(in)[instance()];
  const double discriminant = c.y * c.y - 4 * c.x * c.z;
  double2 roots{0, 0};
  if (discriminant >= 0) {
    const double q = -0.5 * (c.y + copysign(sqrt(discriminant), c.y));
    const double first = q / c.x;
    const double second = c.z / q;
    roots = {fmin(first, second), fmax(first, second)};
  }
  reinterpret_cast<double2*>(out)[instance()] = roots;
}

template <bool shares_reduction>
__global__ void solve_kepler(const double*, const double* __restrict__ in,
                             double* __restrict__ out) {
  const auto [mean, eccentricity] = reinterpret_cast<const double2*>(in)[instance()];
  double anomaly = mean;
  for (int step = 0; step < 30; ++step) {
    double sine = 0;
    double cosine = 0;
    if (shares_reduction) {
      sincos(anomaly, &sine, &cosine);
    } else {
      sine = sin(anomaly);
    }
    const double residual = anomaly - eccentricity * sine - mean;
    if (fabs(residual) < 1e-12) break;
    anomaly -= residual / (1 - eccentricity * (shares_reduction ? cosine : cos(anomaly)));
  }
  out[instance()] = anomaly;
}

__global__ void count_steps(const double*, const double* __restrict__ in,
                            double* __restrict__ out) {
  const auto [re, im] = reinterpret_cast<const double2*>(in)[instance()];
  double x = 0;
  double y = 0;
  int count = 0;
  for (; count < escape_limit && x * x + y * y <= 4; ++count) {
    const double next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
  }
  out[instance()] = count;
}

__device__ double between(const double* __restrict__ table, double x) {
  const double position = x * (table_size - 1);
  const int cell = static_cast<int>(position);
  return table[cell] + (position - cell) * (table[cell + 1] - table[cell]);
}

__global__ void look_up(const double* __restrict__ table, const double* __restrict__ in,
                        double* __restrict__ out) {
  out[instance()] = between(table, in[instance()]);
}

__global__ void look_up_two(const double* __restrict__ table, const double* __restrict__ in,
                            double* __restrict__ out) {
  const double2 x = reinterpret_cast<const double2*>(in)[instance()];
  reinterpret_cast<double2*>(out)[instance()] = {between(table, x.x), between(table, x.y)};
}

template <Kernel kernel, unsigned block, unsigned each = 1>
void launch(const double* table, const double* in, double* out, std::size_t count) {
  kernel<<<static_cast<unsigned>(count / block / each), block>>>(table, in, out);
  check(cudaGetLastError());
}

}  // namespace

std::vector<Solver> cuda_solvers(Branching work) {
  switch (work) {
    case Branching::quadratic_roots:
      return {launch<find_roots, 128>, launch<find_roots, 256>};
    case Branching::eccentric_anomaly:
      return {launch<solve_kepler<false>, 128>, launch<solve_kepler<true>, 128>,
              launch<solve_kepler<true>, 256>};
    case Branching::escape_time:
      return {launch<count_steps, 128>, launch<count_steps, 256>};
    default:
      return {launch<look_up, 256>, launch<look_up_two, 128, 2>, launch<look_up_two, 256, 2>};
  }
}

}  // namespace bench
