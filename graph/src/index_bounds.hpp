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

/// What is not negative in just those trips of a loop that it runs, given the index that counts
/// them.
Index trips_to_spare(Index trips, CounterId counter);

/// The greatest value of an affine index where no condition is negative, or with a sign of -1 the
/// least. Each counter, from the innermost, goes as far as a condition in terms of those around it
/// lets it.
Amount extreme_of(const Kernel& kernel, std::span<const Index> conditions, Index index,
                  std::int64_t sign);

}  // namespace codegraph::detail
