// Telling the user which guards failed.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include <codegraph/guard_error.hpp>
#include <codegraph/ir/evaluate.hpp>
#include <codegraph/report.hpp>

namespace codegraph::detail {

/// What it means when each one's guard fails.
std::vector<std::string> explain(std::span<const GuardSite> sites);

/// `failures` index `sites`. `count` is that of the call, or 0 if it stopped at the first.
/// `first` is the number of its first instance.
GuardError make_guard_error(std::span<const GuardSite> sites, std::span<const Failure> failures,
                            std::size_t count, std::size_t first);

/// How often each of a function's guards has failed. Any thread may use it.
class BranchLog {
 public:
  /// Those that a call's first run of its kernels found.
  void add_failures(std::span<const GuardSite> sites, std::span<const Failure> failures);

  /// Those that the last call ran on the host.
  void set_host_instances(std::span<const GuardSite> sites, std::span<const Failure> failures);

  /// Fills in `branches` and `host_instances`. `sites` are those of the present kernels.
  void add_to(Report& report, std::span<const GuardSite> sites) const;

 private:
  using Counts = std::map<GuardSite, std::size_t>;

  mutable std::mutex mutex_;
  Counts failures_;
  Counts on_host_;
  std::atomic<std::size_t> host_instances_ = 0;
};

}  // namespace codegraph::detail
