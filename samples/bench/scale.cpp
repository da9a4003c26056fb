// What long traces cost, from the first operation recorded to the first result.
#include "coupled_work.hpp"
#include "peak_memory.hpp"
#include "sections.hpp"

namespace bench {
namespace {

void measure(Results& results, const Problem& problem) {
  results.begin(problem.title + ", from a cold cache");
  Floats c = problem.fresh_result();
  const PeakMemory memory;
  double operations = 0;
  const double time = seconds([&] {
    const cg::Function f = cg::compile(problem.trace(), {.backend = "openmp"});
    f(problem.a, problem.b, c);
    operations = static_cast<double>(f.report().operations);
  });
  problem.check("openmp", c);
  results.add("operations", 1e-6 * operations, "million");
  results.add_time("trace to first result", time, {.at_most = 1 + 0.25e-6 * operations});
  results.add(memory.describe("peak memory, an operation"), memory.bytes() / operations, "bytes",
              {.at_most = 64});
}

}  // namespace

void measure_scale(Results& results) {
  measure(results, fft_problem(65'536));
  measure(results, sparse_problem(power_law_rows()));
  measure(results, normalize_problem(4'000'000));
  measure(results, heat_problem(256, 50));
  measure(results, normal_product_problem(2048));
  measure(results, gravity_problem(1024));
  measure(results, spring_problem(random_springs(spring_meshes[0].first), spring_meshes[0].second));
  measure(results, heat_problem(512, 77));
}

}  // namespace bench
