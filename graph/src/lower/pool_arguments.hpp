#pragma once

#include <optional>
#include <vector>

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

struct PooledGraph {
  GraphData graph;
  std::vector<PoolPlace> places;
};

/// If a graph has more arguments than a kernel can take, the same graph with one argument for each
/// role and type. That also lets a loop run over what were separate arrays.
std::optional<PooledGraph> pool_arguments(const GraphData& graph);

}  // namespace codegraph::detail
