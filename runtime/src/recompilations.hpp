#pragma once

#include <atomic>

#include <codegraph/ir/explorer.hpp>
#include <codegraph/report.hpp>

namespace codegraph::detail {

/// Some of the failures that a new path could mend. Any first few of them are spread over all.
std::vector<Failure> sample_failures(std::span<const Failure> failures,
                                     std::span<const GuardSite> sites);

/// The longest that learning may make code, in statements, whose first path had `first`.
std::size_t most_learned_length(std::size_t first);

/// Decides when the paths that an explorer has found are worth compiling, and when to stop. One
/// thread at a time may merge, while any reads.
class Recompilations {
 public:
  Recompilations(Explorer& explorer, std::size_t most);

  /// Follows the exploring of a call's failures, which are this share of its instances. Returns
  /// whether `accept` took a graph. If that throws `Error`, learning stops.
  bool merge(std::size_t failures, double failing, const std::function<bool(const Graph&)>& accept);

  std::size_t count() const { return count_; }

  /// Once it has, the explorer never changes.
  bool has_stopped() const { return has_stopped_; }

  /// Notes what keeps a function from learning. `who` is what to call it.
  void add_to(Report& report, std::string_view who) const;

 private:
  Explorer& explorer_;
  std::size_t most_;
  std::size_t failures_since_ = 0;  ///< The last recompilation.
  std::atomic<std::size_t> count_ = 0;
  std::atomic<bool> is_waiting_ = false;
  std::atomic<bool> has_stopped_ = false;
};

}  // namespace codegraph::detail
