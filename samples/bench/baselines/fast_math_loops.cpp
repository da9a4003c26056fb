#include <array>

#include "baselines/baselines.hpp"
#include "workloads/dense.hpp"
#include "workloads/instances.hpp"

namespace bench {
namespace {

[[gnu::flatten]] void black_scholes(const float* __restrict options, float* __restrict prices,
                                    std::size_t count, std::size_t begin, std::size_t end) {
  for (std::size_t at = begin; at < end; ++at) {
    const std::array option{options[at], options[count + at], options[2 * count + at]};
    std::array<float, 2> price{};
    workloads::black_scholes(option.data(), rate, volatility, price.data());
    prices[at] = price[0];
    prices[count + at] = price[1];
  }
}

[[gnu::flatten]] void advance(double* __restrict x, double* __restrict y, double* __restrict z,
                              std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) {
    std::array state{x[at], y[at], z[at]};
    workloads::lorenz(state.data(), lorenz_dt, lorenz_steps);
    x[at] = state[0];
    y[at] = state[1];
    z[at] = state[2];
  }
}

void lorenz(double* states, std::size_t count, std::size_t begin, std::size_t end) {
  advance(states + begin, states + count + begin, states + 2 * count + begin, end - begin);
}

[[gnu::flatten]] void matmul(const float* __restrict a, const float* __restrict b,
                             float* __restrict c, std::size_t /*count*/, std::size_t begin,
                             std::size_t end) {
  for (std::size_t at = 16 * begin; at < 16 * end; at += 16)
    workloads::matmul(a + at, b + at, c + at, 4);
}

}  // namespace

const Baselines fast_math_loops{shared_out<black_scholes, 16>, shared_out<lorenz, 16>,
                                shared_out<matmul, 1>};

}  // namespace bench
