// The ways in which a GPU folds, as text. Each is written in terms of what `gpu_fold.cpp` defines:
// the type `Term`, and the macros in capitals.
#pragma once

#include <string_view>

namespace codegraph::detail::gpu_fold_text {

/// `Level`, and how a level's inputs are read and its totals kept.
extern const std::string_view levels;

/// `total_level`, with a thread for each piece. It needs `levels`.
extern const std::string_view total_by_threads;

/// `scan_level`, likewise, which follows the totals.
extern const std::string_view scan_by_threads;

/// CUDA's: `from_lane` needs defining before it.
extern const std::string_view total_by_warps;
extern const std::string_view scan_by_look_back;

}  // namespace codegraph::detail::gpu_fold_text
