// Traces that are one connected graph, or whose threads differ in length.
#include <algorithm>
#include <set>

#include "support/simulations.hpp"
#include "support/support.hpp"
#include "workloads/coupled.hpp"

using Doubles = std::vector<double>;

namespace {

/// Runs a batch, and returns its result and the serial code's.
std::pair<Doubles, Doubles> run(const test::Simulation& simulation, const cg::Function& f,
                                std::size_t count) {
  const auto inputs = static_cast<std::size_t>(simulation.inputs);
  const auto outputs = static_cast<std::size_t>(simulation.outputs);
  const Doubles x = test::random_values(count * inputs, 1, 2);
  Doubles y = test::random_values(count * outputs, 1, 2);
  Doubles expected = y;
  for (std::size_t at = 0; at < count; ++at) {
    simulation.plain(std::span(x).subspan(at * inputs, inputs),
                     std::span(expected).subspan(at * outputs, outputs));
  }
  f.batch(count, x, y);
  return {y, expected};
}

void check_exact(const test::Simulation& simulation, const cg::Function& f, std::size_t count) {
  const auto [actual, expected] = run(simulation, f, count);
  test::check_same(actual, expected);
}

}  // namespace

TEST_CASE("simulations give the serial code's bits") {
  // Every one runs in each kind of frame. The other back ends take a few, at a size that many cores
  // share.
  const bool takes_all =
      !test::compiles_cuda() && test::backend() != "openmp" && test::backend() != "opencl";
  const std::set<std::string> few{"wave",           "insulated",       "wavefront",
                                  "normal_product", "power_iteration", "relax_springs",
                                  "assemble",       "pair_forces",     "tangle"};
  for (const test::Simulation& simulation :
       test::all_simulations(takes_all ? 44 : 150, takes_all ? 5 : 4)) {
    if (!takes_all && !few.contains(simulation.name)) continue;
    CAPTURE(simulation.name);
    const cg::Function f = test::compile(simulation.trace());
    check_exact(simulation, f, 1);
    check_exact(simulation, f, 1);  // Its temporaries are no longer fresh.
  }
}

TEST_CASE("staged programs run in batches, and a large batch of small instances is not cut") {
  for (const std::string name : {"heat", "relax_springs", "cholesky"}) {
    CAPTURE(name);
    const test::Simulation simulation = test::simulation_named(name, 40, 4);
    const cg::Function f = test::compile(simulation.trace());
    check_exact(simulation, f, 3);
    CHECK(f.report().stages > 1);
  }
  const test::Simulation simulation = test::simulation_named("normalize", 40, 1);
  const cg::Function f = test::compile(simulation.trace());
  CHECK(f.report().stages == 2);
  check_exact(simulation, f, 100);
  CHECK(f.report().stages == 1);
}

TEST_CASE("in fast arithmetic they agree within rounding, and their bits repeat") {
  for (const std::string name :
       {"poisson", "normal_product", "normalize", "covariance", "triangular_rows",
        "conjugate_gradients", "map_then_reduce", "running_sum", "power_iteration", "gravity"}) {
    CAPTURE(name);
    const test::Simulation simulation = test::simulation_named(name, 143, 2);
    const cg::Function f = test::compile(simulation.trace(), cg::Math::fast);
    const auto [actual, expected] = run(simulation, f, 1);
    const double largest =
        std::abs(std::ranges::max(expected, {}, [](double one) { return std::abs(one); }));
    test::check_close(actual, expected, 1e-10 * largest);

    const Doubles x = test::random_values(static_cast<std::size_t>(simulation.inputs), 1, 2);
    Doubles first(actual.size(), 1);
    Doubles second = first;
    f(x, first);
    f(x, second);
    test::check_same(first, second);
  }
}

TEST_CASE("sweeps are three kernels however many they are, and small groups share a launch") {
  const cg::Report few = test::compile(test::simulation_named("heat", 50, 10).trace()).report();
  const cg::Report many = test::compile(test::simulation_named("heat", 50, 30).trace()).report();
  CHECK(few.kernels == 3);
  CHECK(many.kernels == 3);
  CHECK(many.source_bytes <= few.source_bytes + 8);  // The digits of the count.
  CHECK(many.launches == 30);
  CHECK(many.stages == 30);
  CHECK(many.work == 30 * 48 * 48 * 5);
  CHECK(many.critical_path == 30 * 5);
  CHECK(many.parallelism == 48 * 48);
  CHECK(many.notes.empty());

  CHECK(test::compile(test::simulation_named("insulated", 50, 6).trace()).report().launches == 6);
}

TEST_CASE("a program of many launches follows its arguments and its params from call to call") {
  constexpr int n = 40;
  const auto body = [](auto gain, auto grid) {
    for (auto& point : grid) point *= gain;
    workloads::heat(grid.data(), n, 6);
  };
  const cg::Function f =
      test::build(body, cg::param("gain", 1.0), cg::inout("grid", Doubles(std::size_t{n} * n)));
  for (const double gain : {1, 2, 3, 4, 5, 6, 2, 6, 1}) {
    Doubles grid = test::random_values(std::size_t{n} * n);
    Doubles expected = grid;
    body(gain, std::span(expected));
    f(gain, grid);
    test::check_same(grid, expected);
  }
}

TEST_CASE("a guard in any stage keeps all of its instance's results from being stored") {
  constexpr int n = 40;
  constexpr std::size_t area = std::size_t{n} * n;
  for (const int guarded_sweep : {0, 3, 6}) {
    CAPTURE(guarded_sweep);
    const auto body = [=](auto limit, auto grid, auto early) {
      for (int sweep = 0; sweep <= 6; ++sweep) {
        workloads::heat(grid.data(), n, 1);
        if (sweep == 1) std::ranges::copy(grid, early.begin());
        if (sweep == guarded_sweep && grid[area / 2 + 5] > limit[0]) return;
      }
    };
    const cg::Function f =
        test::build(body, cg::in("limit", Doubles{9}), cg::inout("grid", Doubles(area)),
                    cg::out("early", Doubles(area)));
    const Doubles limits{9, -9, 9};
    Doubles grids = test::random_values(3 * area);
    Doubles early = test::random_values(3 * area);
    Doubles expected_grids = grids;
    Doubles expected_early = early;
    for (const std::size_t at : {0, 2}) {
      body(std::span(limits), std::span(expected_grids).subspan(at * area, area),
           std::span(expected_early).subspan(at * area, area));
    }
    test::check_error<cg::GuardError>([&] { f.batch(3, limits, grids, early); }, {"connected.cpp"});
    test::check_same(grids, expected_grids);
    test::check_same(early, expected_early);
  }
}

TEST_CASE("an input that a late stage reads is the one from before the call") {
  constexpr int n = 40;
  const auto body = [](auto y) {
    const std::vector before(y.begin(), y.end());
    auto total = y[0];
    for (std::size_t at = 0; at < y.size() / 2; ++at) total += y[at] = y[at] * 3 + 1;
    for (std::size_t at = 0; at < y.size() / 2; ++at) y[y.size() - 1 - at] = before[at] / total;
  };
  Doubles y = test::random_values(std::size_t{n} * n * 2);
  const cg::Function f = test::build(body, cg::inout("y", y));
  Doubles expected = y;
  body(std::span(expected));
  f(y);
  test::check_same(y, expected);
  CHECK(f.report().stages > 1);
}

TEST_CASE("the report says when a trace is serial, and what fast arithmetic would gain") {
  const auto has_note = [](const cg::Report& report, const std::string& part) {
    return std::ranges::any_of(report.notes,
                               [&](const std::string& note) { return test::contains(note, part); });
  };
  const cg::Graph sums = test::simulation_named("running_sum", 100, 1).trace();
  const cg::Report exact = test::compile(sums).report();
  CHECK(exact.critical_path == 9999);
  CHECK(has_note(exact, "the trace is serial"));
  CHECK(has_note(exact, "Math::fast would"));

  const cg::Report fast = test::compile(sums, cg::Math::fast).report();
  CHECK(fast.parallelism > 100);
  CHECK(fast.notes.empty());

  const auto iterate = [](auto y) {
    for (int step = 0; step < 500; ++step) y[0] = 3.5 * y[0] * (1 - y[0]);
  };
  const cg::Report chaotic = test::build(iterate, cg::inout("y", Doubles{0.5})).report();
  CHECK(has_note(chaotic, "the trace is serial"));
  CHECK_FALSE(has_note(chaotic, "Math::fast"));
}
