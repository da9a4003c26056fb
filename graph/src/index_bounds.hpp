#pragma once

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

struct Overrun {
  std::optional<BufferId> buffer;  ///< None if it is a loop's or an axis's own extent that is left.
  std::int64_t element = 0;
};

/// None if every index of a well-formed kernel, which is not open, comes from counters and tables
/// alone and lies inside its buffer, and every varying extent is within its counter's.
std::optional<Overrun> find_overrun(const ProgramData& program, const Kernel& kernel);

}  // namespace codegraph::detail
