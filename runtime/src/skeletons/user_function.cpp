#include "skeletons/user_function.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <codegraph/ir/host_run.hpp>
#include <codegraph/skeletons/nested.hpp>

#include "branches.hpp"
#include "system/scoped_value.hpp"

namespace codegraph::detail {
namespace {

/// The back end that this thread's function is for.
thread_local const std::string* traced_backend = nullptr;

/// If the function calls the host, it is one that sends every point there.
Routine first_routine(Explorer& explorer) {
  const GraphData& traced = explorer.graph().data();
  if (traced.functions.empty()) return lower_routine(traced);
  explorer.stop("its kernels cannot call the host, as those of a batch can");
  GraphData refusal{.sites = {{Cause::index}}};
  const Ref zero = refusal.add_constant(0);
  for (const Argument& argument : traced.arguments) {
    refusal.add_argument(argument);
    std::ranges::fill(refusal.outputs.back(), zero);
  }
  refusal.add_node({Op::guard, Type::boolean}, {zero, refusal.add_constant(1), zero});
  return lower_routine(refusal);
}

}  // namespace

bool is_tracing_for(std::string_view backend) {
  if (traced_backend == nullptr) return false;
  const std::string_view name = *traced_backend;
  if (backend.ends_with(":0")) return name == backend.substr(0, backend.size() - 2);
  return name == backend || name.substr(0, name.find(':')) == backend;
}

void refuse_offset(const Feed& window, std::int64_t down, std::int64_t across) {
  if (window.row_radius == 0 && down == 0)
    throw Error(
        fmt::format("a window of radius {} is read at offset {}", window.column_radius, across));
  throw Error(fmt::format("a window of radii {} and {} is read at offsets {} and {}",
                          window.row_radius, window.column_radius, down, across));
}

void refuse_number(std::string_view what, long double number, Type type) {
  throw Error(fmt::format("{} is {:.20g}, which is no {}", what, number, name_of(type)));
}

bool is_in_a_function() { return traced_backend != nullptr; }

void check_nested(std::int32_t last, std::int32_t other_last, bool has_initial) {
  if (last != other_last) {
    throw Error(
        fmt::format("the sizes differ: a nested reduction is given arrays of {} and {} elements",
                    last + 1, other_last + 1));
  }
  if (last < 0 && !has_initial)
    throw Error("a nested reduction has nothing to reduce, and no initial value");
}

UserFunction::UserFunction(const Options& options, std::string backend, ErasedBody body,
                           const Stand& stand, std::size_t point)
    : body_([name = std::move(backend),
             inner = std::move(body)](std::span<const std::span<Traced>> values) {
        const ScopedValue scope(traced_backend, &name);
        inner(values);
      }),
      explorer_(options.tracing, body_, stand.arguments(), stand.arrays(), point, stand.context),
      routine_(first_routine(explorer_)),
      recompilations_(explorer_, options.recompilations),
      first_length_(length_of(routine_.program)) {}

bool UserFunction::is_learning() const {
  return !recompilations_.has_stopped() &&
         !std::ranges::all_of(routine_.program.sites, &GuardSite::is_fault);
}

std::vector<Bits> UserFunction::run(const Stand& stand, std::size_t point, bool explores) {
  constexpr std::size_t most_traces = 4096;
  const GraphData& graph = explorer_.graph().data();
  if (graph.functions.empty() && evaluate(graph, stand.arrays(), point, stand.context))
    return stand.results();
  if (explores && is_learning() && ++traces_ <= most_traces)
    explorer_.explore(stand.arrays(), std::array{Failure{point, 0}}, stand.context);
  if (const std::optional<Cause> fault =
          HostRunner(body_, stand.arguments(), stand.arrays(), stand.context).run(point))
    throw make_guard_error(std::array{GuardSite{*fault}}, std::array{Failure{point, 0}}, 0,
                           stand.context.first);
  return stand.results();
}

void UserFunction::explore(PointStand& stand, std::span<const Failure> points) {
  if (is_learning())
    explorer_.explore(stand.arrays(), points, stand.context,
                      [&](std::size_t point) { stand.go_to(point); });
}

void UserFunction::adopt_samples() {
  if (explorer_.has_news()) explorer_.merge(1, [&](const Graph& graph) { return accept(graph); });
  traces_ = 0;
}

bool UserFunction::adopt(std::size_t failures, double failing) {
  traces_ = 0;
  return is_learning() && recompilations_.merge(failures, failing,
                                                [&](const Graph& graph) { return accept(graph); });
}

bool UserFunction::accept(const Graph& graph) {
  if (!graph.data().functions.empty()) return false;
  Routine routine = lower_routine(graph.data());
  if (length_of(routine.program) > most_learned_length(first_length_)) return false;
  routine_ = std::move(routine);
  return true;
}

void UserFunction::add_to(Report& report, std::string_view who) const {
  report.paths = std::max(report.paths, explorer_.paths());
  if (!routine_.program.sites.empty()) recompilations_.add_to(report, who);
}

std::vector<Bits> HostCombiner::operator()(std::span<const Bits> left,
                                           std::span<const Bits> right) {
  if (!pair_) {
    body_ = call_.call.make_bodies().combine;
    pair_.emplace(call_, arrays_.extras);
  }
  pair_->take(left, right);
  const ScopedValue scope(traced_backend, &backend_);
  if (const std::optional<Cause> fault =
          HostRunner(body_, pair_->arguments(), pair_->arrays()).run(0))
    throw make_guard_error(std::array{GuardSite{*fault}}, std::array{Failure{}}, 0, 0);
  return pair_->results();
}

}  // namespace codegraph::detail
