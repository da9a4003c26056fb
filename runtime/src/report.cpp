#include <codegraph/report.hpp>

#include <fmt/format.h>

#include <ostream>
#include <span>

#include <codegraph/ir/text.hpp>

#include "plans/spelling.hpp"

namespace codegraph {
namespace {

using detail::counted;

void print_branches(std::ostream& stream, const Report& report) {
  if (report.paths > 1) {
    stream << fmt::format("learned:  {}, in {}\n", counted(report.paths, "path"),
                          counted(report.recompilations, "recompilation"));
  }
  constexpr std::size_t most_listed = 8;
  const std::span<const Branch> branches = report.branches;
  for (const Branch& branch : branches.first(std::min(branches.size(), most_listed))) {
    std::string record = branch.failures == 0 ? "has never failed"
                                              : "has failed " + counted(branch.failures, "time");
    if (branch.host_instances > 0)
      record += fmt::format(", and sent {} of the last call to the host", branch.host_instances);
    stream << fmt::format("branch:   {} {}\n", branch.location, record);
    if (branch.failures > 0) stream << fmt::format("          {}\n", branch.advice);
  }
  if (branches.size() > most_listed)
    stream << fmt::format("          and {} more\n", branches.size() - most_listed);
}

void print_pieces(std::ostream& stream, const Report& report) {
  std::vector<std::string> parts;
  parts.reserve(report.shares.size());
  for (const auto& [backend, instances] : report.shares)
    parts.push_back(fmt::format("{} on {}", instances, backend));
  if (!parts.empty()) stream << fmt::format("shared:   {}\n", fmt::join(parts, ", "));
  if (report.pieces > 1) stream << fmt::format("streamed: {} pieces\n", report.pieces);
  if (report.host_requests > 0) {
    stream << fmt::format("asked:    {} of the host, in {}\n",
                          counted(report.host_requests, "request"),
                          counted(report.host_batches, "batch", "es"));
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Report& report) {
  stream << fmt::format("back end: {} ({})\n", report.backend, report.device);
  if (!report.chosen_by.empty() && report.chosen_by != "the options") {
    stream << fmt::format("chosen:   {}, by {}\n",
                          detail::spell_choice(report.backend, report.launch), report.chosen_by);
  }
  stream << fmt::format("found:    {} in {}; {} a call, the widest of {}\n",
                        counted(report.kernels, "kernel"), counted(report.operations, "operation"),
                        counted(report.launches, "launch", "es"),
                        counted(report.threads, "thread"));
  stream << fmt::format("parallel: {} of work in {}; a critical path of {}, so {:.1f} at a time\n",
                        counted(report.work, "operation"), counted(report.stages, "stage"),
                        report.critical_path, report.parallelism);

  constexpr std::size_t most_listed = 12;
  const std::vector<std::string>& summaries = report.launch_summaries;
  for (std::size_t at = 0; at < std::min(summaries.size(), most_listed); ++at) {
    stream << fmt::format("  {}: {}", at, summaries[at]);
    if (at < report.launch_seconds.size()) {
      stream << fmt::format("; {:.1f} us", 1e6 * report.launch_seconds[at]);
    }
    stream << '\n';
  }
  if (summaries.size() > most_listed) {
    stream << fmt::format("  and {} more\n", summaries.size() - most_listed);
  }

  stream << fmt::format(
      "code:     {} of source{}, {} of tables\n", counted(report.source_bytes, "byte"),
      report.from_cache ? " (found in the cache)" : "", counted(report.table_bytes, "byte"));
  if (report.temporary_bytes > 0) {
    stream << fmt::format("memory:   {} of temporaries an instance\n",
                          counted(report.temporary_bytes, "byte"));
  }
  print_pieces(stream, report);
  if (report.host_instances > 0) {
    stream << fmt::format(
        "on host:  {} of the last call failed a guard, and ran the body on the host\n",
        counted(report.host_instances, "instance"));
  }
  print_branches(stream, report);
  for (const std::string& note : report.notes) stream << "note:     " << note << '\n';
  return stream;
}

}  // namespace codegraph
