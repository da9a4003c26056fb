#include "failures.hpp"

#include <fmt/format.h>

#include <exception>
#include <map>

#include <codegraph/ir/host_run.hpp>

#include "host_mirror.hpp"
#include "system/source_lines.hpp"

namespace codegraph::detail {
namespace {

/// Stands for a site, where the host found the division.
constexpr std::uint32_t division_on_host = ~0U;

std::string list_instances(std::span<const std::size_t> instances) {
  constexpr std::size_t most_listed = 8;
  const std::size_t listed = std::min(instances.size(), most_listed);
  std::string text = fmt::format("instance{} {}", instances.size() == 1 ? "" : "s",
                                 fmt::join(instances.first(listed), ", "));
  if (listed < instances.size()) text += fmt::format(" and {} more", instances.size() - listed);
  return text;
}

}  // namespace

std::vector<Failure> finish_on_host(const ErasedBody& body, std::span<const Argument> arguments,
                                    const Call& call, std::span<const Failure> failures) {
  const HostMirror mirror(arguments, call.arguments, call.count);
  std::vector<Failure> remaining;
  std::exception_ptr first_thrown;
  for (const Failure& failure : failures) {
    try {
      if (!run_on_host(body, arguments, mirror.arrays(), failure.instance)) {
        remaining.push_back({failure.instance, division_on_host});
      }
    } catch (...) {
      if (!first_thrown) first_thrown = std::current_exception();
    }
  }
  mirror.write_back();
  if (first_thrown) std::rethrow_exception(first_thrown);
  return remaining;
}

GuardError make_guard_error(std::span<const GuardSite> sites, std::span<const Failure> failures,
                            std::size_t count) {
  std::vector<std::size_t> instances;
  std::map<std::uint32_t, std::vector<std::size_t>> by_site;
  for (const Failure& failure : failures) {
    instances.push_back(failure.instance);
    by_site[failure.site].push_back(failure.instance);
  }

  constexpr std::size_t most_sites = 4;
  std::string text = fmt::format("a guard failed in {} of {} instance{}", instances.size(), count,
                                 count == 1 ? "" : "s");
  std::size_t listed = 0;
  bool left_the_path = false;
  for (const auto& [number, failed] : by_site) {
    if (listed++ == most_sites) {
      text += fmt::format("\n  and at {} more places", by_site.size() - most_sites);
      break;
    }
    std::string cause = "an integer division by zero";
    if (number != division_on_host && sites[number].description.empty()) {
      cause =
          "the branch or conversion at " + source_line(sites[number]) + " differs from the trace";
      left_the_path = true;
    } else if (number != division_on_host) {
      cause = sites[number].description;
    }
    text += fmt::format("\n  {}: {}", list_instances(failed), cause);
  }
  if (left_the_path)
    text += "\nWrite the choice with select, or use jit, which answers on any path.";
  return {text, std::move(instances)};
}

}  // namespace codegraph::detail
