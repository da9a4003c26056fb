#include <codegraph/ir/steps.hpp>

#include <algorithm>

namespace codegraph::detail {
namespace {

constexpr std::size_t longest_period = 4096;

struct Run {
  std::size_t period = 1;
  std::size_t trips = 1;

  std::size_t saved() const { return period * (trips - 1); }
};

/// The repeat at the start of `order` that saves most. The search stops once `budget` is spent.
Run best_run(std::span<const StageId> order, std::int64_t& budget) {
  Run best;
  const std::size_t longest = std::min(order.size() / 2, longest_period);
  for (std::size_t period = 1; period <= longest && budget-- > 0; ++period) {
    if (best.trips > 1 && period % best.period == 0 && period <= best.saved()) continue;
    const auto ahead = order.subspan(period);
    const auto matched = std::ranges::mismatch(ahead, order).in1 - ahead.begin();
    budget -= matched;
    const Run run{period, 1 + static_cast<std::size_t>(matched) / period};
    if (run.saved() > best.saved()) best = run;
  }
  return best;
}

Steps roll(std::span<const StageId> order, std::int64_t& budget) {
  Steps steps;
  while (!order.empty()) {
    const Run run = best_run(order, budget);
    if (run.trips == 1) {
      steps.push_back({order.front()});
    } else {
      steps.push_back(
          {Repeat{static_cast<std::int64_t>(run.trips), roll(order.first(run.period), budget)}});
    }
    order = order.subspan(run.period * run.trips);
  }
  return steps;
}

}  // namespace

std::vector<StageId> flatten(const Steps& steps) {
  std::vector<StageId> order;
  for_each_run(steps, [&](StageId stage) { order.push_back(stage); });
  return order;
}

IdVector<StageId, std::int64_t> count_runs(const Steps& steps, std::size_t stages) {
  IdVector<StageId, std::int64_t> runs(stages);
  for_each_run(steps, [&](StageId stage) { ++runs[stage]; });
  return runs;
}

Steps roll_steps(std::span<const StageId> order) {
  std::int64_t budget = 64 * std::ssize(order) + 4'000'000;
  return roll(order, budget);
}

std::size_t count_steps(const Steps& steps) {
  std::size_t count = steps.size();
  for (const Step& step : steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step.kind)) count += count_steps(repeat->body);
  }
  return count;
}

}  // namespace codegraph::detail
