#include <algorithm>
#include <cmath>

#include "branching_work.hpp"
#include "gpu_timing.hpp"
#include "sections.hpp"

namespace bench {
namespace {

void learn_on_the_gpu(Results& results, Branching work) {
  BranchingProblem problem(work, std::size_t{1} << 24U);
  results.begin(problem.name + ", 2^24, on the GPU");
  const auto table = cg::to_device("cuda", problem.table);
  const auto in = cg::device_array<double>("cuda", problem.in.size());
  const auto out = cg::device_array<double>("cuda", problem.count * problem.outputs);
  const auto call = [&](const cg::Function& f) -> Action {
    return [&, f] { f.batch(problem.count, table, in, out); };
  };
  const cg::Function fast = problem.jit({.backend = "cuda", .math = cg::Math::fast});
  measure_learning(
      results, problem, fast, [&] { in.copy_from(problem.in); },
      [&] {
        call(fast)();
        cg::synchronize("cuda");
      });

  std::vector<Action> actions{call(fast), call(problem.jit({.backend = "cuda"}))};
  if (work == Branching::interpolate)
    actions.push_back(call(problem.jit({.backend = "cuda", .math = cg::Math::fast}, true)));
  const std::size_t ours = actions.size();
  for (const Solver solver : cuda_solvers(work)) {
    actions.emplace_back(
        [&, solver] { solver(pointer_to(table), pointer_to(in), pointer_to(out), problem.count); });
  }
  const std::vector<double> spoiled(out.size(), NAN);
  for (const Action& action : actions) {
    out.copy_from(spoiled);
    action();
    problem.check("one of the kernels", out.to_host());
  }
  const std::vector<double> times = race_queued(actions);
  const double by_hand = std::ranges::min(std::span(times).subspan(ours));
  results.add_time("hand-written CUDA", by_hand);
  results.add_time("cuda, fast", times[0]);
  results.add_time("cuda, exact", times[1]);
  results.add("instances on the host, fast", static_cast<double>(fast.report().host_instances), "");
  if (work == Branching::interpolate) {
    results.add_time("cuda, fast, with gather", times[2]);
    results.add("that over hand-written", times[2] / by_hand, "times", {.at_most = 1.1});
  } else {
    results.add("fast over hand-written", times[0] / by_hand, "times", {.at_most = 1.5});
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

void step_with_odeint_on_the_gpu(Results& results) {
  constexpr std::size_t count = std::size_t{1} << 20U;
  results.begin("Odeint's RK4 on Lorenz, 2^20 x 1,000 steps, planar, on the GPU");
  const std::vector<double> before = random_values<double>(3 * count);
  const auto states = cg::to_device("cuda", before);
  std::vector<Action> actions;
  for (const cg::Graph& graph :
       {trace_lorenz(), trace_odeint_lorenz(false), trace_odeint_lorenz(true)}) {
    const cg::Function f = cg::compile(graph, {.backend = "cuda", .math = cg::Math::fast});
    states.copy_from(before);
    actions.emplace_back([&, f] { f.batch(count, cg::planar(states), lorenz_dt); })();
    check_lorenz("codegraph", before, states.to_host(), true);
  }
  compare_steppers(results, race_queued(actions));
}

}  // namespace

void measure_branching_gpu(Results& results) {
  for (const Branching work : all_branching) learn_on_the_gpu(results, work);
  invert_with_eigen(results);
  step_with_odeint_on_the_gpu(results);
}

}  // namespace bench
