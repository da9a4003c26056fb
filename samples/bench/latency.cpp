#include <stdexcept>

#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

/// `run` makes one plain call, and `check` looks at its result.
void first_result(Results& results, const std::function<cg::Graph()>& trace,
                  const std::function<void(const cg::Function&)>& run, const Action& check) {
  for (const cg::BackendStatus& backend : cg::backends()) {
    if (!backend.available || backend.name == "interpreter") continue;
    const cg::Options options{.backend = backend.name};
    cg::Report report;
    const double cold = seconds([&] {
      const cg::Function f = cg::compile(trace(), options);
      run(f);
      report = f.report();
    });
    check();
    if (report.from_cache) throw std::runtime_error("the cache was not cold");

    const cg::Program program = cg::lower(trace());
    const double hit = race({[&] { report = cg::compile(program, options).report(); }}, 5)[0];
    if (!report.from_cache) throw std::runtime_error("the cache missed");

    results.add_time(backend.name + ": trace to first result", cold, {.at_most = 1.5});
    results.add(backend.name + ": source", static_cast<double>(report.source_bytes) / 1000, "KB",
                {.at_most = 20});
    results.add_time(backend.name + ": loading from the cache", hit, {.at_most = 0.02});
  }
}

void call_overhead(Results& results) {
  results.begin("A call that adds two numbers");
  std::vector<double> x{0};
  const cg::Function f = cg::jit(
      {.backend = "serial"}, [](auto y, auto k) { y[0] += k; }, cg::inout("x", x),
      cg::param("k", 1.0));
  constexpr int calls = 200'000;
  constexpr int rounds = 9;
  const Action call_often = [&] {
    for (int call = 0; call < calls; ++call) f(x, 1.0);
  };
  const double time = race({call_often}, rounds)[0];
  if (x[0] != calls * (rounds + 1)) throw std::runtime_error("the sum is wrong");
  results.add_time("serial", time / calls, {.at_most = 0.3e-6});
}

}  // namespace

void measure_latency(Results& results) {
  constexpr std::size_t n = 128;
  const std::vector<float> a = random_values<float>(n * n);
  const std::vector<float> b = random_values<float>(n * n);
  std::vector<float> c;
  results.begin("matmul 128, cold cache");
  first_result(
      results, [] { return trace_matmul(n); },
      [&](const cg::Function& f) {
        c.assign(n * n, 0);
        f(a, b, c);
      },
      [&] { check_matmul("matmul", a, b, c, n); });

  const std::vector<double> before = random_values<double>(3);
  std::vector<double> after;
  results.begin("lorenz, 1,000 steps, cold cache");
  first_result(
      results, trace_lorenz, [&](const cg::Function& f) { f(after = before, lorenz_dt); },
      [&] { check_lorenz("lorenz", before, after, false); });

  call_overhead(results);
}

}  // namespace bench
