#pragma once

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

/// Reshapes the kernels that could then be tiled. A loop whose length depends on the thread, as in
/// a triangle, runs its longest and ignores the extra trips; that also gives a CPU's lanes one
/// length. A kernel of several loops becomes a kernel for each.
void expose_reuse(ProgramData& program, const Target& target, const Settings& settings,
                  const CallShape& shape);

}  // namespace codegraph::detail
