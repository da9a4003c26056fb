// What a CSV file does not say of itself: its delimiter, where its data begins, and its decimal
// mark.
#pragma once

#include <codegraph/dynamic_array.hpp>

#include "data/csv_records.hpp"

namespace codegraph::detail {

struct CsvLayout {
  Records records;  ///< Whose next is the first of the data.

  /// The fields that hold the values, in order.
  std::vector<std::size_t> columns;

  std::size_t width = 0;   ///< The most fields that a record may have.
  std::size_t margin = 0;  ///< The fields at the start of each that must be empty.
  char decimal = '.';
};

/// Throws `Error` where two readings would give different values, and nothing tells them apart.
CsvLayout find_layout(std::string_view text, const Argument& argument, const ReadOptions& options);

}  // namespace codegraph::detail
