// Traces two unchanged serial functions, and runs them on every back end that is here. Then it runs
// one of them at a size that no trace could hold.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>
#include <random>
#include <vector>

#include <codegraph/codegraph.hpp>

#include "workloads/dense.hpp"
#include "workloads/instances.hpp"

namespace cg = codegraph;

namespace {

using Floats = std::vector<float>;

Floats random_floats(std::size_t size) {
  static std::mt19937 engine;
  std::uniform_real_distribution<float> distribution(0.5F, 2);
  Floats values(size);
  for (float& value : values) value = distribution(engine);
  return values;
}

/// The best of a few runs. The first may compile.
double seconds(const std::function<void()>& work) {
  double best = INFINITY;
  double total = 0;
  for (int run = 0; run < 2 || (run < 20 && total < 1); ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
    total += run == 0 ? 0 : taken.count();
  }
  return best;
}

struct Problem {
  std::string title;
  cg::Graph graph;
  std::size_t outputs;
  float tolerance;
  std::function<void(Floats&)> serial;
  std::function<void(const cg::Function&, Floats&)> compiled;
};

/// Returns whether every back end agreed with the serial code.
bool show(const Problem& problem, const std::vector<cg::BackendStatus>& backends) {
  fmt::print("\n== {} ==\n", problem.title);
  Floats expected(problem.outputs);
  const double serial = seconds([&] { problem.serial(expected); });
  const cg::Program program = cg::lower(problem.graph);

  bool all_agree = true;
  std::string table = fmt::format("\n  {:<12} {:>10} {:>9}   {}\n  {:<12} {:>7.2f} ms\n", "",
                                  "time", "speed-up", "against serial", "plain C++", 1e3 * serial);
  for (const cg::BackendStatus& backend : backends) {
    if (!backend.available) continue;
    const cg::Function f = cg::compile(program, {.backend = backend.name});
    Floats actual(problem.outputs, NAN);
    const double time = seconds([&] { problem.compiled(f, actual); });
    if (backend.name == "serial") std::cout << f.report() << std::flush;

    const auto is_close = [&](float a, float b) { return std::abs(a - b) <= problem.tolerance; };
    const bool agrees = std::ranges::equal(actual, expected, is_close);
    all_agree = all_agree && agrees;
    const std::string check =
        actual == expected ? "the same bits" : fmt::format("within {}", problem.tolerance);
    table += fmt::format("  {:<12} {:>7.2f} ms {:>8.2f}x   {}\n", backend.name, 1e3 * time,
                         serial / time, agrees ? check : "WRONG");
  }
  fmt::print("{}", table);
  return all_agree;
}

bool show_matrix_product(const std::vector<cg::BackendStatus>& backends) {
  constexpr std::size_t n = 128;
  const Floats a = random_floats(n * n);
  const Floats b = random_floats(n * n);
  const auto body = [](auto x, auto y, auto z) {
    workloads::matmul(x.data(), y.data(), z.data(), n);
  };
  return show({"A 128 x 128 matrix product, from a triple loop",
               cg::trace(body, cg::in("a", a), cg::in("b", b), cg::out("c", a)), n * n, 0,
               [&](Floats& c) { workloads::matmul(a.data(), b.data(), c.data(), n); },
               [&](const cg::Function& f, Floats& c) { f(a, b, c); }},
              backends);
}

bool show_options(const std::vector<cg::BackendStatus>& backends) {
  constexpr std::size_t count = 1'000'000;
  constexpr float rate = 0.02F;
  constexpr float volatility = 0.3F;
  const Floats options = random_floats(3 * count);
  const auto body = [](auto option, auto r, auto v, auto price) {
    workloads::black_scholes(option.data(), r, v, price.data());
  };
  return show({"A million options, from a function that prices one",
               cg::trace(body, cg::in("option", Floats(3, 1)), cg::param("rate", rate),
                         cg::param("volatility", volatility), cg::out("price", Floats(2))),
               2 * count, 1e-5F,
               [&](Floats& prices) {
                 for (std::size_t at = 0; at < count; ++at) {
                   workloads::black_scholes(&options[3 * at], rate, volatility, &prices[2 * at]);
                 }
               },
               [&](const cg::Function& f, Floats& prices) {
                 f.batch(count, options, rate, volatility, prices);
               }},
              backends);
}

cg::Graph trace_product(int n) {
  const Floats square(static_cast<std::size_t>(n) * n);
  return cg::trace(
      [n](auto a, auto b, auto c) { workloads::matmul(a.data(), b.data(), c.data(), n); },
      cg::in("a", square), cg::in("b", square), cg::out("c", square));
}

/// The serial code would take minutes, so only a few hundred elements are compared with it.
float largest_error(const Floats& a, const Floats& b, const Floats& c, std::size_t n) {
  float largest = 0;
  for (std::size_t at = c.size() - 1; at < c.size(); at -= 11 * n + 7) {
    float sum = 0;
    for (std::size_t k = 0; k < n; ++k) sum += a[at / n * n + k] * b[k * n + at % n];
    largest = std::isnan(c[at]) ? INFINITY : std::max(largest, std::abs(c[at] / sum - 1));
  }
  return largest;
}

bool show_large_product(const std::vector<cg::BackendStatus>& backends) {
  const auto gpu = std::ranges::find_if(backends, &cg::BackendStatus::is_gpu);
  const bool has_gpu = gpu != backends.end();
  const std::string backend = has_gpu ? gpu->name : "auto";
  const std::size_t n = has_gpu ? 4096 : 1024;
  fmt::print("\n== A {0} x {0} matrix product, from the same loop traced small ==\n", n);
  const cg::Family family = cg::generalize(trace_product);
  fmt::print("fitted on sizes {} to {}, and confirmed on {} more up to {}\n",
             family.fitted_on().front()[0], family.fitted_on().back()[0],
             family.confirmed_on().size(), family.confirmed_on().back()[0]);

  const Floats a = random_floats(n * n);
  const Floats b = random_floats(n * n);
  bool all_agree = true;
  for (const cg::Math math : {cg::Math::exact, cg::Math::fast}) {
    const bool is_exact = math == cg::Math::exact;
    const cg::Function f = cg::compile(family.at(n), {.backend = backend, .math = math});
    Floats c(n * n, NAN);
    double time = 0;
    if (has_gpu) {
      const std::array arrays{cg::to_device(backend, a), cg::to_device(backend, b),
                              cg::to_device(backend, c)};
      time = seconds([&] {
        f(arrays[0], arrays[1], arrays[2]);
        cg::synchronize(backend);
      });
      arrays[2].copy_to(c);
    } else {
      time = seconds([&] { f(a, b, c); });
    }
    if (is_exact) std::cout << f.report() << '\n' << std::flush;
    const float error = largest_error(a, b, c, n);
    const bool agrees = error <= (is_exact ? 0 : 1e-5F);
    all_agree = all_agree && agrees;
    const std::string check = error == 0 ? "the same bits" : "within 1e-05";
    fmt::print("  {:<12} {:>7.2f} ms {:>8.0f} GFLOP/s   {}\n", is_exact ? "exact" : "fast",
               1e3 * time, 2e-9 * std::pow(n, 3) / time,
               agrees ? check + ", where sampled" : "WRONG");
  }
  if (has_gpu) fmt::print("\nHere the arrays are on the device.\n");
  return all_agree;
}

}  // namespace

int main() {
  const std::vector<cg::BackendStatus> backends = cg::backends();
  fmt::print("== Back ends ==\n");
  for (const cg::BackendStatus& backend : backends) {
    fmt::print("  {:<12} {}{}\n", backend.name,
               backend.available ? "" : "absent: ", backend.description);
  }
  const bool product_agrees = show_matrix_product(backends);
  const bool options_agree = show_options(backends);
  fmt::print(
      "\nThe arrays are on the host, so the times of cuda and opencl include copying them.\n");
  const bool large_agrees = show_large_product(backends);
  return product_agrees && options_agree && large_agrees ? 0 : 1;
}
