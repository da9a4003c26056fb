// Prices a call option, and one that is void once the stock touches a barrier, by simulating a
// million paths of the stock. Each instance draws its own random numbers, so there is no input
// array.
#include <array>
#include <cmath>
#include <iostream>
#include <vector>

#include <codegraph/codegraph.hpp>
#include <codegraph/random.hpp>

#include "workloads/instances.hpp"

namespace cg = codegraph;

namespace {

constexpr float strike = 100;
constexpr float barrier = 90;
constexpr float rate = 0.03F;
constexpr int weeks = 52;

/// The discounted payoffs of both options on one path, over a year.
template <class T>
void simulate(cg::Philox<T>& random, T spot, T volatility, T* payoffs) {
  using std::exp, std::max, std::min;
  const T drift = (rate - volatility * volatility / 2) / weeks;
  const T spread = volatility / std::sqrt(float{weeks});
  T price = spot;
  T lowest = spot;
  for (int week = 0; week < weeks; ++week) {
    price *= exp(drift + spread * random.normal());
    lowest = min(lowest, price);
  }
  payoffs[0] = std::exp(-rate) * max(price - strike, T(0));
  payoffs[1] = lowest > barrier ? payoffs[0] : T(0);  // An ordinary branch, which jit learns.
}

struct Estimate {
  double mean;
  double error;
};

Estimate estimate(std::span<const float> samples) {
  double sum = 0;
  double squares = 0;
  for (const double sample : samples) {
    sum += sample;
    squares += sample * sample;
  }
  const auto count = static_cast<double>(samples.size());
  return {sum / count, std::sqrt(squares - sum * sum / count) / count};
}

}  // namespace

int main() {
  const auto body = [](auto seed, auto spot, auto volatility, auto payoffs) {
    cg::Philox<cg::Real<float>> random(seed, cg::instance_index());
    simulate(random, spot, volatility, payoffs.data());
  };
  const cg::Function price =
      cg::jit(body, cg::param("seed", std::uint64_t{0}), cg::param("spot", 100.0F),
              cg::param("volatility", 0.2F), cg::out("payoffs", std::vector<float>(2)));

  constexpr std::size_t paths = 1'000'000;
  std::vector<float> payoffs(2 * paths);
  bool agrees = true;
  for (const double spot : {95.0, 100.0, 110.0}) {
    price.batch(paths, 2026, spot, 0.2, cg::planar(payoffs));
    const Estimate call = estimate(std::span(payoffs).first(paths));
    const Estimate knock_out = estimate(std::span(payoffs).last(paths));
    std::array<double, 2> formula{};
    workloads::black_scholes<double>(std::array<double, 3>{spot, strike, 1}.data(), rate, 0.2,
                                     formula.data());
    std::cout << "spot " << spot << ": call " << call.mean << " +- " << call.error
              << " (Black-Scholes " << formula[0] << "), down-and-out " << knock_out.mean << " +- "
              << knock_out.error << '\n';
    agrees =
        agrees && std::abs(call.mean - formula[0]) < 4 * call.error && knock_out.mean < call.mean;
  }
  std::cout << '\n' << price.report();
  return agrees && price.report().host_instances == 0 ? 0 : 1;
}
