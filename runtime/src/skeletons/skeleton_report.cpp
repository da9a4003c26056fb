// What a skeleton says of its last call.
#include <fmt/format.h>

#include <bit>

#include "report_module.hpp"
#include "skeletons/skeleton_state.hpp"

namespace codegraph::detail {
namespace {

/// Puts their numbers in place of the names of sizes.
void put_sizes(std::string& text, std::span<const std::int64_t> sizes) {
  for (std::size_t which = sizes.size(); which-- > 0;) {
    const std::string name = size_name(which);
    for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at))
      text.replace(at, name.size(), fmt::to_string(sizes[which]));
  }
}

}  // namespace

Report SkeletonState::report() const {
  const std::scoped_lock lock(mutex_);
  Report report{.backend = options.backend};
  if (!last_.functions) return report;
  const bool is_shared = !last_.backend->members().empty();
  const Backend& backend = last_.kernels && !is_shared ? last_.kernels->backend() : *last_.backend;
  report.backend = backend.name;
  report.device = backend.description;
  report.notes = notes_;
  const Settings settings = settings_for(last_.launch, settings_of(options));
  report.launch = {.block = settings.block, .grid = settings.grid, .tiles = settings.tiles};
  router->add_to(report);
  if (last_.kernels) {
    add_module(report, *last_.executable, 1);
    for (std::string& summary : report.launch_summaries)
      put_sizes(summary, last_.executable->module.sizes);
    report.operations = last_.kernels->program().operations;
    if (const std::optional<std::string>& note = last_.kernels->note())
      report.notes.push_back(*note);
    branches_.add_to(report, last_.kernels->program().sites);
  }
  tally_.add_to(report);
  report.stages = 1;
  report.work = report.operations * last_.points;
  report.critical_path = report.operations * std::bit_width(last_.terms);
  report.parallelism =
      static_cast<double>(last_.points) / static_cast<double>(std::bit_width(last_.terms));
  report.host_instances = last_.host_points;
  report.launch_seconds = last_.launch_seconds;
  if (!last_.note.empty()) report.notes.emplace_back(last_.note);
  last_.functions->add_to(report, last_.name);
  return report;
}

std::string SkeletonState::source() const {
  const std::scoped_lock lock(mutex_);
  return last_.executable ? last_.executable->module.source : "";
}

Plan SkeletonState::plan() const {
  return router->plan(nullptr).value_or(Plan().add(1, Plan::unbounded, "auto"));
}

}  // namespace codegraph::detail
