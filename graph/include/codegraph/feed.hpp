// What a skeleton does with each argument of a call.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include <codegraph/type.hpp>

namespace codegraph::detail {

/// A call has a grid of *points*, at each of which the user's function runs once. This says what
/// it is given there.
enum class Feeding : std::uint8_t {
  element,        ///< The point's own.
  per_row,        ///< The element for the point's row.
  per_column,     ///< The element for its column.
  window,         ///< The elements around its own.
  whole,          ///< All of an array, whose length the trace does not know.
  row,            ///< The same, of the point's own row of a matrix.
  param,          ///< All of an array, whose length it does know.
  scalar,         ///< One number.
  element_index,  ///< The point's place among all.
  row_index,
  column_index
};

/// What a window sees beyond its array.
enum class Border : std::uint8_t { padded, clamped, cyclic };

/// One argument of a call: as much of it as kernels may depend on.
struct Feed {
  Feeding how = Feeding::element;
  Type type = Type::float64;
  Border border = Border::padded;
  std::int64_t row_radius = 0;     ///< Of a window: the rows above, and below.
  std::int64_t column_radius = 0;  ///< The same, of the columns on each side.
  std::size_t size = 1;            ///< The elements that a trace is given.

  /// Whether the function may read it at any index.
  bool is_open() const { return how == Feeding::whole || how == Feeding::row; }

  bool is_index() const { return how >= Feeding::element_index; }

  friend bool operator==(const Feed&, const Feed&) = default;
};

/// How the results at the points are combined.
enum class Combining : std::uint8_t { none, all, rows, columns, inclusive, exclusive };

constexpr bool is_scan(Combining how) { return how >= Combining::inclusive; }

}  // namespace codegraph::detail
