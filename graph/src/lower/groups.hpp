#pragma once

#include <vector>

#include "lower/hoist.hpp"
#include "lower/shape.hpp"
#include "lower/threads.hpp"

namespace codegraph::detail {

/// A graph, and what the passes before grouping have found out about it.
struct Analysis {
  const GraphData& graph;
  LargeArray<std::uint32_t> constant_numbers;
  Fates fates;
  Hoisted hoisted;
  Threads threads;
};

/// Sorts the threads into isomorphic groups, in the order of their first threads. Operands are
/// ordered, so this is linear: a hash finds the group, and a comparison item by item confirms it.
/// An argument's buffer has its number, and so do those that hoisting added.
std::vector<Group> group_threads(const Analysis& analysis);

}  // namespace codegraph::detail
