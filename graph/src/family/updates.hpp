#pragma once

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// Sets `read_after_write` and `is_overwritten` from an open program's formulas. Its traces cannot
/// say: `a[i] = a[i + m]` overwrites nothing that it reads at sizes where `m` is the larger.
void mark_updates(ProgramData& program);

}  // namespace codegraph::detail
