#include "branching_work.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include <fmt/format.h>
#include <Eigen/LU>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4_classic.hpp>

#include "workloads/branching.hpp"

namespace bench {
namespace {

/// `workloads::interpolate`, with the edits that the report suggests.
template <class T>
T interpolate_with_gather(std::span<const T> table, T x) {
  const T position = x * (table_size - 1);
  const auto cell = static_cast<cg::Like<T, int>>(position);
  const T left = cg::gather(table, cell);
  return left + (position - cell) * (cg::gather(table, cell + 1) - left);
}

template <template <class...> class Stepper>
cg::Graph trace_stepper() {
  const auto body = [](auto state, auto dt) {
    using T = decltype(dt);
    using State = std::array<T, 3>;
    const auto slope = [](const State& u, State& du, const T& /*time*/) {
      du = {10 * (u[1] - u[0]), u[0] * (28 - u[2]) - u[1], u[0] * u[1] - T(8.0 / 3) * u[2]};
    };
    Stepper<State, T> stepper;
    State u{state[0], state[1], state[2]};
    for (int step = 0; step < lorenz_steps; ++step) stepper.do_step(slope, u, step * dt, dt);
    std::ranges::copy(u, state.begin());
  };
  return cg::trace(body, cg::inout("state", std::vector<double>(3, 1)), cg::param("dt", lorenz_dt));
}

}  // namespace

BranchingProblem::BranchingProblem(Branching of_work, std::size_t instances)
    : work(of_work), count(instances), table(random_values<double>(table_size)) {
  const auto at = static_cast<std::size_t>(work);
  name = std::array{"quadratic_roots", "eccentric_anomaly", "escape_time", "interpolate"}[at];
  inputs = std::array{3U, 2U, 2U, 1U}[at];
  outputs = work == Branching::quadratic_roots ? 2 : 1;
  draw();
}

void BranchingProblem::draw() {
  using Range = std::array<double, 2>;
  const std::array<std::vector<Range>, 4> ranges{{{{-2, 2}, {-2, 2}, {-2, 2}},
                                                  {{0, 2 * std::numbers::pi}, {0, 0.9}},
                                                  {{-2, 1}, {-1.5, 1.5}},
                                                  {Range{0, 0.999999}}}};
  in = random_values<double>(count * inputs);
  for (std::size_t at = 0; at < in.size(); ++at) {
    const auto [low, high] = ranges[static_cast<std::size_t>(work)][at % inputs];
    in[at] = low + (high - low) * (in[at] - 0.5) / 1.5;
  }
}

cg::Function BranchingProblem::jit(const cg::Options& options, bool edited) const {
  const auto body = [which = work, edited](auto values, auto x, auto y) {
    if (which == Branching::quadratic_roots) {
      workloads::quadratic_roots(x.data(), y.data());
    } else if (which == Branching::eccentric_anomaly) {
      y[0] = workloads::eccentric_anomaly(x[0], x[1]);
    } else if (which == Branching::escape_time) {
      y[0] = workloads::escape_time(x[0], x[1], escape_limit);
    } else {
      y[0] = edited ? interpolate_with_gather(values, x[0])
                    : workloads::interpolate(values.data(), table_size, x[0]);
    }
  };
  return cg::jit(options, body, cg::param("table", table), cg::in("x", std::span(in).first(inputs)),
                 cg::out("y", std::vector<double>(outputs)));
}

void BranchingProblem::check(const std::string& who, std::span<const double> results) const {
  std::size_t checked = 0;
  std::size_t different = 0;
  std::vector<double> expected(outputs);
  for (std::size_t at = 0; at < count; at += count / 20'000 | 1U, ++checked) {
    serial_solver(work)(table.data(), &in[at * inputs], expected.data(), 1);
    const auto is_close = [](double a, double b) {
      return std::abs(a - b) <= 1e-9 * (1 + std::abs(a));
    };
    different +=
        std::ranges::equal(expected, results.subspan(at * outputs, outputs), is_close) ? 0 : 1;
  }
  if (1000 * different > checked) {
    throw std::runtime_error(
        fmt::format("{} is wrong in {} of {} instances of {}", who, different, checked, name));
  }
}

void measure_learning(Results& results, BranchingProblem& problem, const cg::Function& f,
                      const Action& load, const Action& run) {
  load();
  results.add_time("the first batch, with learning", seconds(run), {.at_most = 5});
  const cg::Report learned = f.report();
  results.add("paths", static_cast<double>(learned.paths), "");
  results.add("recompilations", static_cast<double>(learned.recompilations), "");

  // The call may learn more, which must not count as having known it.
  problem.draw();
  load();
  run();
  std::size_t failed = 0;
  for (const cg::Branch& branch : f.report().branches) failed += branch.failures;
  for (const cg::Branch& branch : learned.branches) failed -= branch.failures;
  results.add("instances of a second batch that fail a guard", static_cast<double>(failed), "",
              {.at_most = 1e-3 * static_cast<double>(problem.count)});
}

cg::Graph trace_inverse() {
  const auto body = [](auto matrix, auto inverse) {
    using Matrix = Eigen::Matrix<cg::Real<float>, 4, 4>;
    Eigen::Map<Matrix>(inverse.data()) =
        Matrix(Eigen::Map<const Matrix>(matrix.data())).inverse().eval();
  };
  return cg::trace(body, cg::in("matrix", random_values<float>(16)),
                   cg::out("inverse", std::vector<float>(16)));
}

void check_inverses(const std::string& who, std::span<const float> matrices,
                    std::span<const float> inverses) {
  for (std::size_t at = 0; at < matrices.size(); at += std::size_t{16} * 331) {
    using Matrix = Eigen::Map<const Eigen::Matrix4f>;
    if (!(Matrix(&matrices[at]) * Matrix(&inverses[at])).isIdentity(1e-4F)) {
      throw std::runtime_error(
          fmt::format("{} is wrong in the inverse of matrix {}", who, at / 16));
    }
  }
}

void compare_steppers(Results& results, std::span<const double> times) {
  results.add_time("lorenz", times[0]);
  results.add_time("runge_kutta4", times[1]);
  results.add("that over lorenz", times[1] / times[0], "times", {.at_most = 1.1});
  results.add_time("runge_kutta4_classic", times[2]);
  results.add("that over lorenz", times[2] / times[0], "times", {.at_most = 1.1});
}

cg::Graph trace_odeint_lorenz(bool classic) {
  namespace odeint = boost::numeric::odeint;
  return classic ? trace_stepper<odeint::runge_kutta4_classic>()
                 : trace_stepper<odeint::runge_kutta4>();
}

}  // namespace bench
