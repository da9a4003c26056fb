#include "learner.hpp"

#include <algorithm>

#include "host_mirror.hpp"
#include "system/scoped_value.hpp"

namespace codegraph::detail {

Edition::Edition(std::optional<Graph> of_graph, const Program& program, const Options& options,
                 const Edition* earlier, std::optional<Membership> membership)
    : graph(std::move(of_graph)),
      variants(program, std::move(membership)),
      planned(program, earlier != nullptr ? earlier->planned.original : program, options) {
  check(options.tiles);
  // An instance that fails a guard leaves its outputs as they were, as may a host function's throw.
  const ProgramData& data = program.data();
  const bool runs_all = data.sites.empty() && data.pooled.empty() && !data.itinerary;
  for (const Argument& argument : data.arguments) {
    const bool is_replaced =
        runs_all && data.buffers[static_cast<BufferId>(usages.size())].is_replaced();
    const Usage if_written = is_replaced ? Usage::replaces : Usage::updates;
    usages.push_back(argument.is_written() ? if_written : Usage::reads);
  }
}

Learner::Learner(Options options, ErasedBody body, std::span<const Example* const> examples)
    : options_(std::move(options)),
      body_(std::move(body)),
      explorer_(options_.tracing, body_, examples),
      recompilations_(explorer_, options_.recompilations) {
  const Graph& graph = explorer_.graph();
  editions_.push_back(
      std::make_unique<Edition>(graph, lower(graph, options_.tracing.on_progress), options_));
  editions_.back()->paths = explorer_.paths();
  latest_ = editions_.back().get();
}

const Edition* Learner::learn(const Edition& tried, const Call& call,
                              std::span<const Failure> failures, const Backend& backend,
                              const std::function<void(const Edition&)>& prepare) {
  const auto newer = [&] { return &latest() != &tried ? &latest() : nullptr; };
  const double failing = static_cast<double>(failures.size()) / static_cast<double>(call.count);
  if (recompilations_.has_stopped()) {
    // It is too late for this call, but later ones need not run a long kernel for little.
    const bool is_in_vain = call.count >= 128 && failing > 0.25 && tried.graph &&
                            !explorer_.is_lean(*tried.graph, 1 - failing);
    if (!is_in_vain) return newer();
    latest_.store(editions_.front().get(), std::memory_order_release);
    return nullptr;
  }
  const std::scoped_lock lock(mutex_);
  if (recompilations_.has_stopped() || newer() != nullptr || is_exploring_) return newer();

  explore(call, sample_failures(failures, tried.program().sites));
  if (recompilations_.merge(failures.size(), failing, [&](const Graph& graph) {
        return add_edition(graph, backend, prepare);
      })) {
    editions_.back()->paths = explorer_.paths();
    latest_.store(editions_.back().get(), std::memory_order_release);
  }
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
  const ScopedValue exploring(is_exploring_, true);
  explorer_.explore(mirror.arrays(), failures, call.context);
}

bool Learner::add_edition(const Graph& graph, const Backend& backend,
                          const std::function<void(const Edition&)>& prepare) {
  const Edition& first = *editions_.front();
  const std::size_t first_length = length_of(first.program());
  const std::size_t compilable = std::max(first_length, backend.most_statements());
  const Program program = lower(graph, options_.tracing.on_progress);
  if (length_of(program.data()) > std::min(most_learned_length(first_length), compilable))
    return false;
  auto edition = std::make_unique<Edition>(graph, program, options_, &latest());
  prepare(*edition);
  editions_.push_back(std::move(edition));
  return true;
}

void Learner::add_to(Report& report) const {
  report.paths = latest().paths;
  recompilations_.add_to(report, "jit");
  if (recompilations_.has_stopped() && recompilations_.count() > 0 &&
      &latest() == editions_.front().get()) {
    report.notes.emplace_back(
        "jit has dropped the paths that it learned, since too few instances took them");
  }
}

}  // namespace codegraph::detail
