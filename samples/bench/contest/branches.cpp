// Code with the language's own `if` and `while`, once `jit` has learned it.
#include <fmt/format.h>

#include <cmath>

#include "branching_work.hpp"
#include "contest/referee.hpp"

namespace bench {
namespace {

void solve(Referee& referee, Branching work) {
  if (!referee.wants(name_of(work))) return;
  const BranchingProblem problem(work, std::size_t{1} << (referee.is_on_gpu() ? 24U : 22U));
  const auto rival = [](Solver solver, std::size_t count) -> RivalOf<double> {
    return
        [=](const double* table, const double* in, double* out) { solver(table, in, out, count); };
  };
  Contest<double> contest{
      .workload = name_of(work),
      .title = fmt::format("{}, float64, {}", name_of(work), spell_count(problem.count)),
      .a = problem.table,
      .b = problem.in,
      .start = std::vector<double>(problem.count * problem.outputs, NAN),
      .check = std::bind_front(&BranchingProblem::check, &problem),
      .compile = [&](const cg::Options& options) { return problem.jit(options); },
      .call = [&](const cg::Function& f, const auto& table, const auto& in,
                  const auto& out) { f.batch(problem.count, table, in, out); },
      .serial = rival(serial_solver(work), problem.count / 8),
      .serial_share = 1.0 / 8};
  if (work == Branching::interpolate)
    contest.variants["with gather"] = [&](const cg::Options& options) {
      return problem.jit(options, true);
    };
  contest.entrants = [&](const Arena& arena) -> std::vector<Entrant<double>> {
    const auto on_all = [&](Solver solver) { return rival(solver, problem.count); };
    if constexpr (has_cuda_baselines) {
      if (arena.is_gpu())
        return {{Kind::by_hand, "hand-written CUDA",
                 map_each<RivalOf<double>>(cuda_solvers(work), on_all), 1.5}};
    }
    return {{Kind::by_hand, "hand-written SIMD",
             map_each<RivalOf<double>>(simd_solvers(work), on_all)}};
  };
  referee.hold(contest);
}

}  // namespace

void hold_branches(Referee& referee) {
  for (const Branching work : all_branching) solve(referee, work);
}

}  // namespace bench
