#include "results.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>

namespace bench {
namespace {

bool is_met(const Goal& goal, double value) {
  return value <= goal.at_most.value_or(value) && value >= goal.at_least.value_or(value);
}

}  // namespace

void Results::begin(std::string work) {
  work_ = std::move(work);
  fmt::print("\n{}\n", work_);
}

void Results::add(const std::string& what, double value, const std::string& unit, Goal goal) {
  record({work_, what, value, unit, goal}, 1, unit);
}

void Results::add_time(const std::string& what, double seconds, Goal goal) {
  const bool is_short = seconds < 5e-3;
  record({work_, what, seconds, "s", goal}, is_short ? 1e6 : 1e3, is_short ? "us" : "ms");
}

void Results::record(const Figure& figure, double scale, const std::string& shown_unit) {
  const Goal& goal = figure.goal;
  std::string verdict;
  if (const std::optional<double> bound = goal.at_most ? goal.at_most : goal.at_least) {
    verdict = fmt::format("goal: at {} {:g}, {}", goal.at_most ? "most" : "least", *bound * scale,
                          is_met(goal, figure.value) ? "met" : "MISSED");
  }
  fmt::print("  {:<54} {:>10.2f} {:<6} {}\n", figure.what, figure.value * scale, shown_unit,
             verdict);
  std::fflush(stdout);
  figures_.push_back(figure);
}

void Results::describe(const std::string& what, const std::string& description) {
  machine_[what] = description;
  fmt::print("{:<12} {}\n", what, description);
}

void Results::write_json(const std::string& path) const {
  nlohmann::json figures = nlohmann::json::array();
  for (const Figure& figure : figures_) {
    nlohmann::json row{{"work", figure.work},
                       {"what", figure.what},
                       {"value", figure.value},
                       {"unit", figure.unit}};
    if (figure.goal.at_most) row["at_most"] = *figure.goal.at_most;
    if (figure.goal.at_least) row["at_least"] = *figure.goal.at_least;
    if (figure.goal.at_most || figure.goal.at_least) row["met"] = is_met(figure.goal, figure.value);
    figures.push_back(std::move(row));
  }
  std::ofstream file(path);
  file << nlohmann::json{{"machine", machine_}, {"figures", figures}}.dump(1) << '\n';
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

double seconds(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::vector<double> race(const std::vector<Action>& actions, int rounds) {
  std::vector<std::vector<double>> times(actions.size());
  for (const Action& action : actions) action();
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t at = 0; at < actions.size(); ++at) times[at].push_back(seconds(actions[at]));
  }
  std::vector<double> medians(actions.size());
  std::ranges::transform(times, medians.begin(), median);
  return medians;
}

}  // namespace bench
