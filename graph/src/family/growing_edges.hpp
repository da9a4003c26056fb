// Cuts that are the same at every size.
#pragma once

#include <map>
#include <set>

#include "lower/analysis.hpp"
#include "lower/staging/fusion.hpp"

namespace codegraph::detail {

/// Which edges to cut.
struct FamilyCut {
  /// Each cuts those of the one before, and more.
  enum class Reach : std::uint8_t {
    none,
    between_loops,  ///< Those whose span grows with the sizes.
    before_sums,    ///< Those from a shared value to a chain that gathers.
    shared_values   ///< Those from any shared value.
  };

  Reach reach;

  /// Whether a value with one use goes through an array to a later loop, rather than joining its
  /// user's thread. That thread is no loop if it takes in many such values.
  bool parts_single_uses = false;
};

/// Within a trip, a value is used a fixed number of operations after it is made. From one loop to
/// another that span grows with the sizes, and two traces show which kinds of edge do.
class GrowingEdges {
 public:
  /// Every size is larger in the second.
  GrowingEdges(const Analysis& smaller, const Analysis& larger);

  Staging cut(const Analysis& analysis, FamilyCut cut) const;

 private:
  /// A node's surroundings, and an operand's position.
  using EdgeKind = std::pair<Bits, std::size_t>;

  struct Growth {
    /// Two lines of a body may be of one kind, and only one of them grow.
    std::set<std::uint32_t> fixed_spans;

    /// Whether the values are mostly used by nothing else.
    bool is_private = false;
  };

  struct Census;

  std::map<EdgeKind, Growth> growing_;
};

}  // namespace codegraph::detail
