#include "baselines/baselines.hpp"
#include "workloads/dense.hpp"
#include "workloads/instances.hpp"

namespace bench {
namespace {

// Flattened, or the linker might choose a copy of the templates that was compiled with other flags.

[[gnu::noinline, gnu::flatten]] void price(const float* option, float* result) {
  workloads::black_scholes(option, rate, volatility, result);
}

[[gnu::noinline, gnu::flatten]] void advance(double* state) {
  workloads::lorenz(state, lorenz_dt, lorenz_steps);
}

[[gnu::noinline, gnu::flatten]] void multiply(const float* a, const float* b, float* c) {
  workloads::matmul(a, b, c, 4);
}

}  // namespace

const Baselines plain_loops{
    [](const float* options, float* prices, std::size_t count) {
      for (std::size_t at = 0; at < count; ++at) price(options + 3 * at, prices + 2 * at);
    },
    [](double* states, std::size_t count) {
      for (std::size_t at = 0; at < count; ++at) advance(states + 3 * at);
    },
    [](const float* a, const float* b, float* c, std::size_t count) {
      for (std::size_t at = 0; at < 16 * count; at += 16) multiply(a + at, b + at, c + at);
    },
};

}  // namespace bench
