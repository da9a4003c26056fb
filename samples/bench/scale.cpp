// What long traces cost, from the first operation recorded to the first result.
#include <fstream>

#include "coupled_work.hpp"
#include "sections.hpp"

namespace bench {
namespace {

double status_bytes(const std::string& label) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != label) {
  }
  double kilobytes = 0;
  if (!(status >> kilobytes)) throw std::runtime_error("/proc/self/status has no " + label);
  return 1024 * kilobytes;
}

void measure(Results& results, const Problem& problem) {
  results.begin(problem.title + ", from a cold cache");
  Floats c = problem.fresh_result();
  const bool resets_peak = !(std::ofstream("/proc/self/clear_refs") << "5" << std::flush).fail();
  const double before = status_bytes("VmRSS:");
  double operations = 0;
  const double time = seconds([&] {
    const cg::Function f = cg::compile(problem.trace(), {.backend = "openmp"});
    f(problem.a, problem.b, c);
    operations = static_cast<double>(f.report().operations);
  });
  problem.check("openmp", c);
  results.add("operations", 1e-6 * operations, "million");
  results.add_time("trace to first result", time, {.at_most = 1 + 0.25e-6 * operations});
  // Were the peak not reset, it might be an earlier one, and the figure too high.
  results.add(resets_peak ? "peak memory, an operation" : "peak memory, an operation, at most",
              (status_bytes("VmHWM:") - before) / operations, "bytes", {.at_most = 64});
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
