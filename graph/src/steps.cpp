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

void for_each_step(std::span<const Step> steps,
                   const std::function<void(const Step&, std::int64_t)>& visit, std::int64_t runs) {
  for (const Step& step : steps) {
    visit(step, runs);
    if (const auto* repeat = std::get_if<Repeat>(&step.kind))
      for_each_step(repeat->body, visit, runs * repeat->trips.typical());
  }
}

Steps replace_runs(std::span<const Step> steps,
                   const std::function<std::vector<StageId>(StageId)>& replace) {
  Steps replaced;
  for (const Step& step : steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step.kind)) {
      Steps body = replace_runs(repeat->body, replace);
      if (!body.empty())
        replaced.push_back({Repeat{repeat->trips, std::move(body), repeat->is_parallel}});
    } else if (const auto* stage = std::get_if<StageId>(&step.kind)) {
      for (const StageId other : replace(*stage)) replaced.push_back({other});
    } else {
      replaced.push_back(step);
    }
  }
  return replaced;
}

Steps steps_at(std::span<const Step> steps, std::span<const Amount> sizes) {
  Steps kept;
  for (const Step& step : steps) {
    const auto* repeat = std::get_if<Repeat>(&step.kind);
    if (repeat == nullptr) {
      kept.push_back(step);
    } else if (Amount trips = repeat->trips.at(sizes); trips != 0) {
      kept.push_back(
          {Repeat{std::move(trips), steps_at(repeat->body, sizes), repeat->is_parallel}});
    }
  }
  return kept;
}

std::vector<StageId> flatten(const Steps& steps) {
  std::vector<StageId> order;
  for_each_run(steps, [&](StageId stage) { order.push_back(stage); });
  return order;
}

IdVector<StageId, std::int64_t> count_runs(std::span<const Step> steps, std::size_t stages) {
  IdVector<StageId, std::int64_t> runs(stages);
  for_each_step(steps, [&](const Step& step, std::int64_t times) {
    if (const auto* stage = std::get_if<StageId>(&step.kind)) runs[*stage] += times;
  });
  return runs;
}

std::size_t count_all_runs(std::span<const Step> steps) {
  std::size_t count = 0;
  for_each_step(steps, [&](const Step& step, std::int64_t runs) {
    if (std::holds_alternative<StageId>(step.kind)) count += static_cast<std::size_t>(runs);
  });
  return count;
}

Steps roll_steps(std::span<const StageId> order) {
  std::int64_t budget = 64 * std::ssize(order) + 4'000'000;
  return roll(order, budget);
}

std::size_t count_steps(const Steps& steps) {
  std::size_t count = 0;
  for_each_step(steps, [&](const Step&, std::int64_t) { ++count; });
  return count;
}

}  // namespace codegraph::detail
