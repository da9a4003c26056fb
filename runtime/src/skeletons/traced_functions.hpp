#pragma once

#include "skeletons/user_function.hpp"

namespace codegraph::detail {

/// A skeleton's functions, as traced for one back end and one list of arguments' types. Only
/// `finish_points` is for several threads at once.
class TracedFunctions {
 public:
  /// Traces them on the call's first point, and on a sample of others if they branch.
  TracedFunctions(const Options& options, const std::string& backend, const CheckedCall& call,
                  const SkeletonArrays& arrays);

  bool serves(const std::string& backend, const CheckedCall& call) const;

  SkeletonProgram build(const SkeletonForm& form) const;

  /// Whether a kernel might fail.
  bool has_guards() const;

  /// Changes whenever `build` would give another program.
  std::size_t edition() const { return edition_; }

  /// Traces where a kernel failed. Returns whether there is then a new edition.
  bool learn(const CheckedCall& call, const SkeletonArrays& arrays,
             std::span<const Failure> failures, std::span<const GuardSite> sites);

  /// Runs a map's function at these points, on the host. The arrays must not be containers.
  void finish_points(const CheckedCall& call, const SkeletonArrays& arrays,
                     std::span<const Failure> points, bool in_parallel) const;

  /// Runs all of a fold on the host, in the order of its kernels, and learns on the way. It writes
  /// nothing if it throws.
  void fold_on_host(const CheckedCall& call, const SkeletonArrays& arrays);

  bool needs_one_thread() const {
    return map_->needs_one_thread() || (combine_ && combine_->needs_one_thread());
  }

  void add_to(Report& report, std::string_view name) const;

 private:
  class HostFold;

  bool adopt(std::size_t failures, double failing);

  const void* signature_;
  std::string backend_;
  std::vector<Feed> inputs_;
  std::vector<Feed> extras_;
  std::unique_ptr<UserFunction> map_;
  std::unique_ptr<UserFunction> combine_;
  std::size_t edition_ = 0;
};

/// Gives each total its initial value, where there are no terms.
void fill_with_initial(const CheckedCall& call, const SkeletonArrays& arrays);

}  // namespace codegraph::detail
