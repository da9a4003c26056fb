#pragma once

#include "recompilations.hpp"
#include "skeletons/stand.hpp"

namespace codegraph::detail {

/// Whether this thread is tracing or running one of a skeleton's functions.
bool is_in_a_function();

/// One of a skeleton's functions, with the paths that it has been seen to take. Only `body` is for
/// several threads at once.
class UserFunction {
 public:
  /// Traces it, for a back end, on what a stand has now.
  UserFunction(const Options& options, std::string backend, ErasedBody body, const Stand& stand,
               std::size_t point);

  const ErasedBody& body() const { return body_; }
  const Routine& routine() const { return routine_; }
  bool needs_one_thread() const { return explorer_.needs_one_thread(); }

  /// Whether it has guards that another path could pass, and may yet learn one.
  bool is_learning() const;

  /// Returns its results, or throws its exception or a `GuardError`. With `explores`, a path that
  /// its graph lacks is traced too.
  std::vector<Bits> run(const Stand& stand, std::size_t point, bool explores);

  void explore(PointStand& stand, std::span<const Failure> points);

  /// Takes in the paths that were found before its first compilation.
  void adopt_samples();

  /// Takes in those found since, if that is worth compiling again. `failures` is this share of a
  /// call.
  bool adopt(std::size_t failures, double failing);

  void add_to(Report& report, std::string_view who) const;

 private:
  bool accept(const Graph& graph);

  ErasedBody body_;
  Explorer explorer_;
  Routine routine_;
  Recompilations recompilations_;
  std::size_t first_length_;
  std::size_t traces_ = 0;  ///< By `run`, since it last adopted.
};

/// Runs a call's function that combines, with no trace.
class HostCombiner {
 public:
  /// The call's arrays must be on the host.
  HostCombiner(const CheckedCall& call, const SkeletonArrays& arrays, std::string backend)
      : call_(call), arrays_(arrays), backend_(std::move(backend)) {}

  std::vector<Bits> operator()(std::span<const Bits> left, std::span<const Bits> right);

 private:
  const CheckedCall& call_;
  const SkeletonArrays& arrays_;
  std::string backend_;
  ErasedBody body_;
  std::optional<PairStand> pair_;
};

}  // namespace codegraph::detail
