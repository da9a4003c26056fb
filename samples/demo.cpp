// Traces two unchanged serial functions, and runs them on every back end that is here.
#include <fmt/format.h>

#include <algorithm>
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
  return product_agrees && options_agree ? 0 : 1;
}
