// The programs that calibration times. All are open, so that one compilation serves every size and
// intensity. Each reads `x` and writes `y`, and any that has a mask takes it third.
#pragma once

#include <codegraph/ir/work.hpp>

namespace codegraph::detail {

/// Their sizes, in order.
struct BenchmarkSizes {
  std::int64_t threads = 1;
  std::int64_t trips = 0;          ///< Of a loop whose operations are independent.
  std::int64_t chained_trips = 0;  ///< Of one in which each waits for the last.
  std::int64_t table = 1;  ///< The elements that scattered loads fall among: a power of two.

  std::vector<std::int64_t> all() const { return {threads, trips, chained_trips, table}; }
};

/// Does as little as it can of any class but this one.
ProgramData benchmark_of(Work work);

/// Adds up so many arrays.
ProgramData sum_of_arrays(int arrays);

/// Adds up each column of a matrix that has a row for each trip.
ProgramData sum_of_columns();

/// Copies an array, if none of it is negative.
ProgramData guarded_copy();

/// Has a row of `handed_row` elements for each thread, and copies them to and fro in each trip.
/// With `reverses` each copy turns their order round, so that a core reads what another has just
/// written.
ProgramData copies_of_rows(bool reverses);
inline constexpr std::int64_t handed_row = 256;

/// Copies an array once for each trip, in a launch each time.
ProgramData repeated_launches();

}  // namespace codegraph::detail
