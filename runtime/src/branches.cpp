#include "branches.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include <codegraph/ir/text.hpp>

#include "system/source_lines.hpp"

namespace codegraph::detail {
namespace {

std::string list_instances(std::span<const std::size_t> instances) {
  constexpr std::size_t most_listed = 8;
  const std::size_t listed = std::min(instances.size(), most_listed);
  std::string text = fmt::format("instance{} {}", instances.size() == 1 ? "" : "s",
                                 fmt::join(instances.first(listed), ", "));
  if (listed < instances.size()) text += fmt::format(" and {} more", instances.size() - listed);
  return text;
}

std::string explain(const GuardSite& site, std::string_view location) {
  switch (site.cause) {
    case Cause::division:
      return "an integer division by zero";
    case Cause::index:
      return "gather was given an index outside its array";
    case Cause::division_or_index:
      return "an integer division by zero, or gather was given an index outside its array";
    default:
      return fmt::format("the branch or conversion at {} differs from the trace", location);
  }
}

std::string advise(Cause cause, std::string_view location) {
  if (cause == Cause::integer)
    return "keep the integer a cg::Int: index with cg::gather, and count with cg::while_loop";
  if (cause == Cause::real)
    return "keep the number traced, or use cg::peek if it is only for logging";
  if (location.find("/stl_algobase.h:") != std::string_view::npos) {
    return "call min and max unqualified, or include <codegraph/std_math.hpp> first";
  }
  return "write a choice, && or || with cg::select or cg::branch, and a loop with cg::while_loop";
}

void count_by_site(std::span<const GuardSite> sites, std::span<const Failure> failures,
                   std::map<GuardSite, std::size_t>& totals) {
  std::vector<std::size_t> counts(sites.size());
  for (const Failure& failure : failures) {
    // A merged graph computes its sites, so no verifier can vouch for those of a file.
    if (failure.site >= sites.size())
      throw Error(fmt::format("the graph is malformed: it has no guard site {}", failure.site));
    ++counts[failure.site];
  }
  for (std::size_t at = 0; at < sites.size(); ++at) {
    if (counts[at] > 0) totals[sites[at]] += counts[at];
  }
}

}  // namespace

std::vector<std::string> explain(std::span<const GuardSite> sites) {
  std::vector<std::string> texts = source_lines(sites);
  for (std::size_t at = 0; at < sites.size(); ++at) texts[at] = explain(sites[at], texts[at]);
  return texts;
}

GuardError make_guard_error(std::span<const GuardSite> sites, std::span<const Failure> failures,
                            std::size_t count, std::size_t first) {
  std::vector<std::size_t> instances;
  std::map<std::uint32_t, std::vector<std::size_t>> by_site;
  for (const Failure& failure : failures) {
    instances.push_back(first + failure.instance);
    by_site[failure.site].push_back(first + failure.instance);
  }

  constexpr std::size_t most_sites = 4;
  std::string text = count == 0 ? "a guard failed"
                                : fmt::format("a guard failed in {} of {}", instances.size(),
                                              counted(count, "instance"));
  std::size_t listed = 0;
  bool left_the_path = false;
  for (const auto& [number, failed] : by_site) {
    if (listed++ == most_sites) {
      text += fmt::format("\n  and at {} more places", by_site.size() - most_sites);
      break;
    }
    left_the_path = left_the_path || !sites[number].is_fault();
    text += fmt::format("\n  {}: {}", list_instances(failed),
                        explain(sites.subspan(number, 1)).front());
  }
  if (left_the_path)
    text += "\nWrite the choice with select, or use jit, which answers on any path.";
  return {text, std::move(instances)};
}

void BranchLog::add_failures(std::span<const GuardSite> sites, std::span<const Failure> failures) {
  const std::scoped_lock lock(mutex_);
  count_by_site(sites, failures, failures_);
}

void BranchLog::set_host_instances(std::span<const GuardSite> sites,
                                   std::span<const Failure> failures) {
  if (failures.empty() && host_instances_.load(std::memory_order_relaxed) == 0) return;
  const std::scoped_lock lock(mutex_);
  host_instances_ = failures.size();
  on_host_.clear();
  count_by_site(sites, failures, on_host_);
}

void BranchLog::add_to(Report& report, std::span<const GuardSite> sites) const {
  std::unique_lock lock(mutex_);
  report.host_instances = host_instances_;
  Counts failures = failures_;
  Counts on_host = on_host_;
  lock.unlock();

  std::set<GuardSite> distinct(sites.begin(), sites.end());
  for (const auto& [site, count] : failures) distinct.insert(site);
  std::erase_if(distinct, [](const GuardSite& site) { return site.is_fault(); });
  const std::vector<GuardSite> all(distinct.begin(), distinct.end());
  const std::vector<std::string> lines = source_lines(all);

  // A compiler may make several calls of one line.
  std::map<std::pair<std::string, Cause>, Branch> by_line;
  for (std::size_t at = 0; at < all.size(); ++at) {
    Branch& branch = by_line[{lines[at], all[at].cause}];
    branch.location = lines[at];
    branch.advice = advise(all[at].cause, lines[at]);
    branch.failures += failures[all[at]];
    branch.host_instances += on_host[all[at]];
  }
  for (auto& [key, branch] : by_line) report.branches.push_back(std::move(branch));
  std::ranges::sort(report.branches, [](const Branch& a, const Branch& b) {
    return std::tie(b.host_instances, b.failures, a.location) <
           std::tie(a.host_instances, a.failures, b.location);
  });
}

}  // namespace codegraph::detail
