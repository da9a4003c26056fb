#pragma once

#include <codegraph/codegen/survey.hpp>

#include "schedule.hpp"

namespace codegraph::detail {

/// Counts what one thread of a kernel does, given which threads are neighbouring lanes.
class PartSurvey {
 public:
  /// `schedule.varying` need not be set. `along` is the axis, or the loop, of the lanes, and is
  /// null if threads run one at a time.
  PartSurvey(const Context& context, const Extents& extents, const Kernel& kernel,
             const Schedule& schedule, const Axis* along);

  /// Adds a block's work and gathers. What is the same for all lanes counts as `uniform_share` in a
  /// loop, and is hoisted otherwise.
  void count(std::span<const Statement> block, double times, double uniform_share,
             PartDemand& part) const;

  /// See `PartDemand`. So many of a CPU's lanes run together.
  double unforeseen_lines(double together) const;

  /// The longest run of operations that wait for one another.
  Mix longest_chain(std::span<const Statement> block) const;

 private:
  struct Chain {
    double length = 0;
    Mix work;
  };
  using Chains = std::map<ValueId, Chain>;

  std::pair<Work, double> work_of(const Compute& compute) const;
  void count_access(const Access& access, bool is_store, double runs, double uniform_share,
                    PartDemand& part) const;
  double run_of(const Access& access, double together) const;
  double spread_of(const Access& gather) const;
  Chain follow(std::span<const Statement> block, Chains& chains, bool from_known_only) const;
  Chain follow_trip(const Loop& loop) const;

  const Context& context_;
  const Extents& extents_;
  const Kernel& kernel_;
  const Schedule& schedule_;
  const Axis* along_;
  IdVector<ValueId, bool> varying_;
  IdVector<ValueId, bool> is_fused_;  ///< Products and sums that become one.
  std::vector<Access> in_strips_;
};

}  // namespace codegraph::detail
