// A large system of differential equations, solved with Map, MapArray, MapReduce and Reduce, and
// checked against Boost.Odeint. The solver is in ode/skeleton_solver.hpp.
//
//   12_ode_solver [BACKEND]
#include <iostream>

#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

#include "ode/skeleton_solver.hpp"

namespace cg = codegraph;

namespace {

constexpr std::size_t cells = 20'000;
constexpr double end_time = 5;

/// By another method, and to a finer tolerance.
std::vector<double> solve_with_odeint() {
  namespace odeint = boost::numeric::odeint;
  using State = std::vector<double>;
  const auto system = [](const State& x, State& slope, double /*time*/) {
    for (std::size_t at = 0; at < x.size(); at += 2) {
      const std::size_t left = (at + x.size() - 2) % x.size();
      const std::size_t right = (at + 2) % x.size();
      slope[at] = ode::slope_of_first(x[at], x[at + 1], x[left] + x[right]);
      slope[at + 1] = ode::slope_of_second(x[at], x[at + 1], x[left + 1] + x[right + 1]);
    }
  };
  State x = ode::initial_state(cells);
  odeint::integrate_adaptive(
      odeint::make_controlled(1e-10, 1e-10, odeint::runge_kutta_dopri5<State>()), system, x, 0.0,
      end_time, 0.01);
  return x;
}

}  // namespace

int main(int argc, char** argv) try {
  const cg::Options options{.backend = argc > 1 ? argv[1] : "auto"};
  cg::Vector<double> x = ode::initial_state(cells);
  auto solve = ode::make_solver(x.size(), options);
  if (options.backend != "auto") x.send_to(options.backend);

  const cg::Transfers before = cg::transfers();
  const ode::Steps steps = solve(x, end_time);
  const cg::Transfers moved = cg::transfers() - before;

  const cg::MapReduce distance([](auto a, auto b) { return abs(a - b); }, ode::larger, options);
  const double difference = distance(x, solve_with_odeint());
  std::cout << x.size() << " equations, in " << steps.taken << " steps and " << steps.refused
            << " that were refused\n"
            << "largest difference from Odeint: " << difference << '\n'
            << "bytes to and from a device meanwhile: " << moved.to_device << " and "
            << moved.to_host << '\n';
  return difference < 1e-6 && moved.to_device + moved.to_host < x.size() ? 0 : 1;
} catch (const cg::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
