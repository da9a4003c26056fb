// Chains of accumulations: `sum += term`, and the same with `-`, `*`, `min` and `max`.
#pragma once

#include "lower/simplify.hpp"

namespace codegraph::detail {

/// What staging knows of a node.
struct Marks {
  /// Several nodes use it.
  bool is_shared : 1 = false;

  /// 1 more than the position of the operand that is the chain's total so far, or 0.
  std::uint8_t total : 2 = 0;

  /// It is a link of a chain that is long, or is scattered among other work; or is in such a link's
  /// term. A chain like that gathers from many threads, and must not join them into one.
  bool gathers : 1 = false;

  /// It is a link whose term is left to the thread that made the term's operands. Terms differ from
  /// link to link in no regular order, so without them the chain is a loop.
  bool sheds_term : 1 = false;

  /// It is a link of a chain that adds and subtracts in no regular order. It becomes
  /// `total + term * sign`, which has the same bits, so that the chain is a loop over a table.
  bool has_sign : 1 = false;

  bool is_total(std::size_t position) const { return total == position + 1; }
};

LargeArray<Marks> find_chains(const GraphData& graph, const Fates& fates);

}  // namespace codegraph::detail
