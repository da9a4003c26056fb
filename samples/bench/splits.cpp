// A batch on two back ends at once, beside each alone.
#include <fmt/format.h>

#include <algorithm>

#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

struct SplitWork {
  std::string title;
  cg::Graph graph;
  std::function<void(const cg::Function&)> call;
  std::function<void(const std::string&, const cg::Function&)> check;  ///< Calls it too.
};

SplitWork lorenz_work(std::size_t count) {
  const auto before = std::make_shared<std::vector<double>>(random_values<double>(3 * count));
  const auto states = std::make_shared<std::vector<double>>(*before);
  const auto call = [=](const cg::Function& f) { f.batch(count, *states, lorenz_dt); };
  return {fmt::format("lorenz, {} trajectories", count), trace_lorenz(), call,
          [=](const std::string& who, const cg::Function& f) {
            *states = *before;
            call(f);
            check_lorenz(who, *before, *states, false);
          }};
}

SplitWork pricing_work(std::size_t count) {
  const auto options = std::make_shared<std::vector<float>>(random_values<float>(3 * count));
  const auto prices = std::make_shared<std::vector<float>>(2 * count);
  const auto call = [=](const cg::Function& f) {
    f.batch(count, *options, rate, volatility, *prices);
  };
  return {fmt::format("black_scholes, {} options", count), trace_black_scholes(), call,
          [=](const std::string& who, const cg::Function& f) {
            std::ranges::fill(*prices, 0);
            call(f);
            check_black_scholes(who, *options, *prices, false);
          }};
}

/// `of_device` are the first back end's options.
void compare_split(Results& results, const SplitWork& work, const std::string& device,
                   const std::string& other, const cg::LaunchOptions& of_device = {}) {
  constexpr int calls_to_settle = 10;
  const std::string both = device + '+' + other;
  results.begin(fmt::format("{}, on {}{}", work.title, both,
                            of_device.grid == 0 ? ""
                                                : fmt::format(", with a grid of {} blocks of {}",
                                                              of_device.grid, of_device.block)));
  std::vector<Action> actions;
  cg::Function f;
  for (const std::string& backend : {device, other, both}) {
    f = cg::compile(work.graph, {.math = cg::Math::fast});
    f.set_plan(cg::Plan().add(1, cg::Plan::unbounded, backend,
                              backend == other ? cg::LaunchOptions() : of_device));
    work.check(backend, f);
    actions.emplace_back([f, &work] { work.call(f); });
  }
  for (int call = 0; call < calls_to_settle; ++call) actions.back()();
  // Each runs several times in a row, since a GPU that has been idle is slow to start.
  std::vector<double> times;
  for (const Action& action : actions) {
    const double once = seconds(action);
    times.push_back(race({action}, once > 0.2 ? 3 : 15)[0]);
  }
  const auto [faster, slower] = std::minmax(times[0], times[1]);
  results.add_time(device + " alone", times[0]);
  results.add_time(other + " alone", times[1]);
  results.add_time("both", times[2]);
  const std::vector<cg::Share> shares = f.report().shares;
  results.add("the share of " + device,
              100 * static_cast<double>(shares[0].instances) /
                  static_cast<double>(shares[0].instances + shares[1].instances),
              "%");
  results.add("both over the faster alone", times[2] / faster, "times", {.at_most = 1.05});
  results.add("speed over the sum of theirs", 1 / times[2] / (1 / faster + 1 / slower), "times",
              slower < 3 * faster ? Goal{.at_least = 0.85} : Goal());
}

}  // namespace

void measure_splits(Results& results, bool has_cuda) {
  std::string on_the_cpu;
  for (const cg::BackendStatus& one : cg::backends()) {
    if (one.available && one.name.starts_with("opencl") && !one.is_gpu) on_the_cpu = one.name;
  }
  if (!on_the_cpu.empty()) compare_split(results, lorenz_work(1U << 16U), on_the_cpu, "serial");
  if (!has_cuda) return;

  const SplitWork lorenz = lorenz_work(std::size_t{1} << 23U);
  compare_split(results, lorenz, "cuda", "openmp");
  compare_split(results, lorenz, "cuda", "openmp", {.block = 64, .grid = 1});
  compare_split(results, pricing_work(std::size_t{1} << 27U), "cuda", "openmp");
}

}  // namespace bench
