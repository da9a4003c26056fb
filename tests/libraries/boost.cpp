// Boost.Odeint and Boost.Math, with the core header alone.
#include <boost/math/distributions/normal.hpp>
#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/adams_bashforth.hpp>
#include <boost/numeric/odeint/stepper/euler.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

#include "libraries/compare.hpp"

namespace {

namespace odeint = boost::numeric::odeint;

const auto van_der_pol = [](const auto& u, auto& du, const auto& /*time*/) {
  du[0] = u[1];
  du[1] = 3 * (1 - u[0] * u[0]) * u[1] - u[0];
};

template <template <class...> class Stepper>
void check_stepper() {
  const auto body = [](auto x, auto y) {
    using T = test::NumberOf<decltype(x)>;
    std::array<T, 2> u{x[0], x[1]};
    Stepper<std::array<T, 2>, T> stepper;
    for (int step = 0; step < 200; ++step) stepper.do_step(van_der_pol, u, T(step * 0.01), T(0.01));
    std::ranges::copy(u, y.begin());
  };
  const cg::Report report = test::compare_with_plain(body, test::random_values(100), 2, 2, 0);
  CHECK(report.branches.empty());
  CHECK(report.source_bytes < 40'000);
}

template <class State, class Value>
using AdamsBashforth = odeint::adams_bashforth<3, State, Value>;

}  // namespace

TEST_CASE("Odeint's steppers give their own bits, in short kernels") {
  check_stepper<odeint::euler>();
  check_stepper<odeint::runge_kutta4>();
  check_stepper<odeint::runge_kutta_dopri5>();
  check_stepper<AdamsBashforth>();
}

TEST_CASE("Odeint's adaptive steps are right on the host") {
  const auto body = [](auto x, auto y) {
    using T = test::NumberOf<decltype(x)>;
    std::array<T, 2> u{x[0], x[1]};
    odeint::integrate_adaptive(
        odeint::make_controlled(T(1e-7), T(1e-7),
                                odeint::runge_kutta_dopri5<std::array<T, 2>, T>()),
        van_der_pol, u, T(0), T(2), T(0.01));
    std::ranges::copy(u, y.begin());
  };
  CHECK(test::compare_with_plain(body, test::random_values(400, -2, 2), 2, 2, 1e-9).host_instances >
        150);
}

TEST_CASE("Boost.Math's normal distribution is learned") {
  const auto body = [](auto x, auto y) {
    y[0] = cdf(boost::math::normal_distribution<test::NumberOf<decltype(x)>>(0.5, 2), x[0]);
  };
  CHECK(test::compare_with_plain(body, test::random_values(3000, -20, 20), 1, 1, 1e-14)
            .host_instances == 0);
}
