// The resonance curve of a driven Duffing oscillator: one integration with Boost.Odeint for each of
// many driving frequencies, at several forces.
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <vector>

#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

namespace {

/// The widest swing, once the start has died away.
template <class T>
T amplitude(T frequency, T force) {
  using std::abs, std::cos, std::max;
  using State = std::array<T, 2>;
  const auto duffing = [&](const State& x, State& slope, const T& time) {
    slope = {x[1], force * cos(frequency * time) - 0.2 * x[1] - x[0] - 0.1 * x[0] * x[0] * x[0]};
  };
  boost::numeric::odeint::runge_kutta4<State, T> stepper;
  State x{0, 0};
  T widest = 0;
  constexpr double dt = 0.05;
  for (int step = 0; step < 2000; ++step) {
    stepper.do_step(duffing, x, T(step * dt), T(dt));
    if (step >= 1600) widest = max(widest, abs(x[0]));
  }
  return widest;
}

}  // namespace

int main() {
  const auto body = [](auto frequency, auto force, auto result) {
    result[0] = amplitude(frequency[0], force);
  };
  const std::vector<double> one{1};
  const cg::Function sweep =
      cg::jit(body, cg::in("frequency", one), cg::param("force", 0.1), cg::out("amplitude", one));

  std::vector<double> frequencies(4096);
  for (std::size_t at = 0; at < frequencies.size(); ++at)
    frequencies[at] = 0.5 + static_cast<double>(at) / 4096;
  std::vector<double> amplitudes(frequencies.size());
  bool agrees = true;
  for (const double force : {0.1, 0.3, 0.5}) {
    sweep.batch(frequencies.size(), frequencies, force, amplitudes);
    const auto peak =
        static_cast<std::size_t>(std::ranges::max_element(amplitudes) - amplitudes.begin());
    std::cout << "force " << force << ": a peak of " << amplitudes[peak] << " at frequency "
              << frequencies[peak] << '\n';
    agrees = agrees && std::abs(amplitudes[peak] - amplitude(frequencies[peak], force)) < 1e-9;
  }
  std::cout << '\n' << sweep.report();
  return agrees ? 0 : 1;
}
