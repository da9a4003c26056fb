#include "learner.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "host_mirror.hpp"

namespace codegraph::detail {
namespace {

/// So many recompilations are made as soon as there is a new path. Each later one waits for twice
/// as many failures as the one before, so that single calls do not use them up a path at a time.
constexpr std::size_t eager_recompilations = 8;

constexpr std::size_t most_samples = 1U << 16U;

/// Code this long still compiles in a second or two.
constexpr std::size_t acceptable_length = 4000;

/// Some of the failures that a new path could mend. Any first few of them are spread over all.
std::vector<Failure> sample(std::span<const Failure> failures, std::span<const GuardSite> sites) {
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

}  // namespace

Learner::Learner(Options options, ErasedBody body, std::span<const Example* const> examples)
    : options_(std::move(options)),
      body_(std::move(body)),
      explorer_(options_.tracing, body_, examples) {
  const Graph& graph = explorer_.graph();
  editions_.push_back(
      std::make_unique<Edition>(graph, lower(graph, options_.tracing.on_progress), options_));
  editions_.back()->paths = explorer_.paths();
  latest_ = editions_.back().get();
  if (options_.recompilations == 0) explorer_.stop("Options::recompilations is 0");
  has_stopped_ = explorer_.reason_to_stop().has_value();
}

const Edition* Learner::learn(const Edition& tried, const Call& call,
                              std::span<const Failure> failures,
                              const std::function<void(const Edition&)>& prepare) {
  const auto newer = [&] { return &latest() != &tried ? &latest() : nullptr; };
  const double failing = static_cast<double>(failures.size()) / static_cast<double>(call.count);
  if (has_stopped_) {
    // It is too late for this call, but later ones need not run a long kernel for little.
    const bool is_in_vain = call.count >= 128 && failing > 0.25 && tried.graph &&
                            !explorer_.is_lean(*tried.graph, 1 - failing);
    if (!is_in_vain) return newer();
    latest_.store(editions_.front().get(), std::memory_order_release);
    return nullptr;
  }
  const std::scoped_lock lock(mutex_);
  if (has_stopped_ || newer() != nullptr) return newer();

  explore(call, sample(failures, tried.program().sites));
  failures_since_ += failures.size();
  const std::size_t doublings = std::min<std::size_t>(
      std::max(recompilations_ + 1, eager_recompilations) - eager_recompilations, 20);
  if (explorer_.has_news() && (failures_since_ >> doublings > 0 || explorer_.reason_to_stop())) {
    failures_since_ = 0;
    try {
      if (explorer_.merge(failing,
                          [&](const Graph& graph) { return add_edition(graph, prepare); })) {
        editions_.back()->paths = explorer_.paths();
        ++recompilations_;
        latest_.store(editions_.back().get(), std::memory_order_release);
      }
    } catch (const Error& error) {
      explorer_.stop(error.what());
    }
  }
  if (recompilations_ >= options_.recompilations) {
    explorer_.stop(fmt::format("it has made all its {} recompilations", options_.recompilations));
  }
  is_waiting_ = explorer_.has_news();
  has_stopped_ = explorer_.reason_to_stop().has_value();
  return newer();
}

void Learner::explore(const Call& call, std::span<const Failure> failures) {
  if (failures.empty()) return;
  const std::span<const Argument> arguments = explorer_.arguments();
  std::vector<Passed> read(call.arguments.begin(), call.arguments.end());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at].role == Role::out) read[at] = {};
  }
  const HostMirror mirror(arguments, read, call.count, failures);
  explorer_.explore(mirror.arrays(), failures);
}

bool Learner::add_edition(const Graph& graph, const std::function<void(const Edition&)>& prepare) {
  const Edition& first = *editions_.front();
  const std::size_t first_length = length_of(first.program());
  const std::size_t compilable =
      std::max(first_length, first.variants.first().asked->most_statements());
  Program program = lower(graph, options_.tracing.on_progress);
  if (length_of(program.data()) >
      std::min(std::max(acceptable_length, 3 * first_length), compilable))
    return false;
  auto edition = std::make_unique<Edition>(graph, std::move(program), options_, &latest());
  prepare(*edition);
  editions_.push_back(std::move(edition));
  return true;
}

void Learner::add_to(Report& report) const {
  report.paths = latest().paths;
  report.recompilations = recompilations_;
  if (has_stopped_) {
    report.notes.push_back("jit learns no more paths, so any other runs on the host: " +
                           explorer_.reason_to_stop().value_or(""));
  } else if (is_waiting_) {
    report.notes.emplace_back(
        "jit has found new paths, which run on the host until enough instances have taken them to "
        "repay compiling");
  }
  if (has_stopped_ && recompilations_ > 0 && &latest() == editions_.front().get()) {
    report.notes.emplace_back(
        "jit has dropped the paths that it learned, since too few instances took them");
  }
}

}  // namespace codegraph::detail
