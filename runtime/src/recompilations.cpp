#include "recompilations.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

namespace codegraph::detail {

std::vector<Failure> sample_failures(std::span<const Failure> failures,
                                     std::span<const GuardSite> sites) {
  constexpr std::size_t most_samples = 1U << 16U;
  auto step = static_cast<std::size_t>(0.618034 * static_cast<double>(failures.size()));
  while (std::gcd(step, failures.size()) != 1) ++step;
  std::vector<Failure> chosen;
  for (std::size_t left = failures.size(), at = 0; left > 0 && chosen.size() < most_samples;
       --left) {
    if (!sites[failures[at].site].is_fault()) chosen.push_back(failures[at]);
    at = (at + step) % failures.size();
  }
  return chosen;
}

std::size_t most_learned_length(std::size_t first) {
  constexpr std::size_t compiles_in_a_second_or_two = 4000;
  return std::max(compiles_in_a_second_or_two, 3 * first);
}

Recompilations::Recompilations(Explorer& explorer, std::size_t most)
    : explorer_(explorer), most_(most) {
  if (most == 0) explorer.stop("Options::recompilations is 0");
  has_stopped_ = explorer.reason_to_stop().has_value();
}

bool Recompilations::merge(std::size_t failures, double failing,
                           const std::function<bool(const Graph&)>& accept) {
  // So many are made as soon as there is a new path. Each later one waits for twice as many
  // failures as the one before, so that single calls do not use them up a path at a time.
  constexpr std::size_t eager = 8;
  failures_since_ += failures;
  const std::size_t doublings = std::min<std::size_t>(std::max(count_ + 1, eager) - eager, 20);
  bool has_merged = false;
  if (explorer_.has_news() && (failures_since_ >> doublings > 0 || explorer_.reason_to_stop())) {
    failures_since_ = 0;
    try {
      has_merged = explorer_.merge(failing, accept);
    } catch (const Error& error) {
      explorer_.stop(error.what());
    }
  }
  if (has_merged) ++count_;
  if (count_ >= most_) explorer_.stop(fmt::format("it has made all its {} recompilations", most_));
  is_waiting_ = explorer_.has_news();
  has_stopped_ = explorer_.reason_to_stop().has_value();
  return has_merged;
}

void Recompilations::add_to(Report& report, std::string_view who) const {
  report.recompilations += count_;
  if (has_stopped_) {
    report.notes.push_back(fmt::format("{} learns no more paths, so any other runs on the host: {}",
                                       who, explorer_.reason_to_stop().value_or("")));
  } else if (is_waiting_) {
    report.notes.push_back(
        fmt::format("{} has found new paths, which run on the host until enough instances have "
                    "taken them to repay compiling",
                    who));
  }
}

}  // namespace codegraph::detail
