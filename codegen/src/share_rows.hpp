#pragma once

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

/// Where one stage totals along the rows of a large matrix and the next totals down its columns,
/// makes one kernel of them, in which a block spans the columns and takes some of the rows. Each
/// element is then read once. The totals' order must be free.
void share_rows(ProgramData& program, const Target& target, const Settings& settings,
                const CallShape& shape);

}  // namespace codegraph::detail
