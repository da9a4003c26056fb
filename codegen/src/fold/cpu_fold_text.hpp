// The ways in which a CPU folds, as text. Each is a template on the type that `cpu_fold.cpp`
// prints, and needs `Terms` and `each` defining before it.
#pragma once

#include <string_view>

namespace codegraph::detail::cpu_fold_text {

/// The texts need a constant of this name and value before them too.
inline constexpr std::size_t deepest_tree = 48;

/// `Tree`, and totals in which lanes are terms. The others need it.
extern const std::string_view trees;

/// Each of these defines `fold(team, kernel)`, and needs `total_of_piece`, which the next two
/// define.
extern const std::string_view share_totals;
extern const std::string_view total_along_a_row;
extern const std::string_view total_across_rows;

extern const std::string_view scan;

}  // namespace codegraph::detail::cpu_fold_text
