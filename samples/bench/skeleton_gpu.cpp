#include <algorithm>
#include <cmath>

#include "gpu_timing.hpp"
#include "ode/skeleton_solver.hpp"
#include "sections.hpp"
#include "skeleton_work.hpp"

namespace bench {
namespace {

void measure_solver(Results& results) {
  constexpr std::size_t cells = std::size_t{1} << 23U;
  constexpr double end_time = 2;
  results.begin("an adaptive Runge-Kutta solver on 2^24 equations, on cuda");
  const std::vector<double> start = ode::initial_state(cells);
  const auto solve_by_hand = cuda_ode_solver(static_cast<int>(start.size()));
  auto solve = ode::make_solver(start.size(), {.backend = "cuda", .math = cg::Math::fast});
  const auto theirs = cg::to_device("cuda", start);
  cg::Vector<double> ours;

  std::array<std::vector<double>, 2> times;
  std::array<ode::Steps, 2> steps;
  cg::Transfers moved;
  for (int round = 0; round < 6; ++round) {
    ours = start;
    ours.send_to("cuda");
    theirs.copy_from(start);
    const cg::Transfers before = cg::transfers();
    times[0].push_back(seconds([&] { steps[0] = solve(ours, end_time); }));
    moved = cg::transfers() - before;
    times[1].push_back(seconds([&] { steps[1] = solve_by_hand(pointer_to(theirs), end_time); }));
  }
  const int attempts = steps[0].taken + steps[0].refused;
  const auto is_close = [](double a, double b) { return std::abs(a - b) < 1e-9; };
  if (attempts != steps[1].taken + steps[1].refused ||
      !std::ranges::equal(ours.to_host(), theirs.to_host(), is_close))
    throw std::runtime_error("the two solvers disagree");

  results.add("steps tried", attempts, "");
  results.add_time("skeletons", median(times[0]));
  results.add_time("CUDA by hand", median(times[1]));
  results.add("skeletons over that", median(times[0]) / median(times[1]), "times",
              {.at_most = 1.1});
  results.add("copied for each step",
              static_cast<double>(moved.to_device + moved.to_host) / attempts, "bytes",
              {.at_most = 64});
}

}  // namespace

void measure_skeleton_gpu(Results& results) {
  constexpr std::size_t size = std::size_t{1} << 28U;
  SkeletonBench bench{"cuda", "CUB", race_queued, 1.03, 1.15, 1.1};
  measure_vectors(results, bench, size, cub_algorithms(size));
  measure_fusion(results, bench, size);
  bench.rival_name = "tiled by hand";
  measure_filter(results, bench, 8192, cuda_tiled_filter(8192));
  measure_solver(results);
}

}  // namespace bench
