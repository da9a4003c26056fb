// Code from Eigen and from Boost.Odeint, traced as it is.
#include <fmt/format.h>

#include <Eigen/LU>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4_classic.hpp>

#include "gpu_timing.hpp"
#include "sections.hpp"

namespace bench {
namespace {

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

void step_with_odeint(Results& results, const std::string& backend) {
  namespace odeint = boost::numeric::odeint;
  const std::size_t count = backend == "cuda" ? std::size_t{1} << 20U : 6144;
  results.begin(
      fmt::format("Odeint's RK4 on Lorenz, {} x 1,000 steps, on {}", spell_count(count), backend));
  const std::vector<double> before = random_values<double>(3 * count);
  cg::Vector<double> states;
  std::vector<Action> actions;
  for (const cg::Graph& graph : {trace_lorenz(), trace_stepper<odeint::runge_kutta4>(),
                                 trace_stepper<odeint::runge_kutta4_classic>()}) {
    const cg::Function f = cg::compile(graph, {.backend = backend, .math = cg::Math::fast});
    states = before;
    actions.emplace_back([&, f] { f.batch(count, cg::planar(states), lorenz_dt); })();
    check_lorenz("codegraph", before, states.to_host(), true);
  }
  const std::vector<double> times = backend == "cuda" ? race_queued(actions) : race(actions, 11);
  results.add_time("lorenz", times[0]);
  results.add_time("runge_kutta4", times[1]);
  results.add("that over lorenz", times[1] / times[0], "times", {.at_most = 1.1});
  results.add_time("runge_kutta4_classic", times[2]);
  results.add("that over lorenz", times[2] / times[0], "times", {.at_most = 1.1});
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

void invert_with_eigen(Results& results) {
  constexpr std::size_t count = std::size_t{1} << 20U;
  results.begin("Eigen's 4 x 4 inverse, float32, 2^20, on the GPU");
  std::vector<float> matrices = random_values<float>(16 * count);
  for (std::size_t at = 0; at < matrices.size(); ++at) matrices[at] += at % 16 % 5 == 0 ? 8 : 0;

  // The arrays take turns, so that none is found in the cache.
  std::vector<std::array<cg::DeviceView<float>, 2>> arrays;
  while (arrays.size() < 4)
    arrays.push_back(
        {cg::to_device("cuda", matrices), cg::device_array<float>("cuda", matrices.size())});
  std::size_t turn = 0;
  std::vector<Action> actions;
  for (const cg::Math math : {cg::Math::fast, cg::Math::exact}) {
    actions.emplace_back([&, f = cg::compile(trace_inverse(), {.backend = "cuda", .math = math})] {
      const auto& [in, out] = arrays[++turn % arrays.size()];
      f.batch(count, in, out);
    })();
    check_inverses("codegraph", matrices, arrays[turn][1].to_host());
  }
  const std::vector<double> times = race_queued(actions);
  const double copy = gpu_copy_bandwidth();
  results.add_time("cuda, fast", times[0]);
  results.add_time("cuda, exact", times[1]);
  results.add("copy bandwidth", 1e-9 * copy, "GB/s");
  results.add("share of that, fast", 2.0 * sizeof(float) * 16 * count / times[0] / copy, "",
              {.at_least = 0.8});
}

}  // namespace

void measure_libraries(Results& results, const std::string& backend) {
  step_with_odeint(results, backend);
  if (backend == "cuda") invert_with_eigen(results);
}

}  // namespace bench
