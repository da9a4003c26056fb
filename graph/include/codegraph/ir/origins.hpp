#pragma once

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// A graph with the guards that lowering adds, and its program. Each kernel that is per instance
/// has its `origins` in that graph.
struct Origins {
  GraphData graph;
  ProgramData program;
};

Origins lower_with_origins(const GraphData& graph);

}  // namespace codegraph::detail
