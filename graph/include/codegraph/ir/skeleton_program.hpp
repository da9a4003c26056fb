// From the traces of a skeleton's functions to an open program.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <codegraph/feed.hpp>
#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// A user's function as one thread: a program of one kernel, which has no axes.
struct Routine {
  ProgramData program;

  const Kernel& kernel() const { return program.stages[StageId()].kernels.front(); }
};

/// The graph writes every element of its `out` arguments, and may read open arrays.
Routine lower_routine(const GraphData& graph);

/// The arguments with which to trace a function: one for each feed, and after an open one its last
/// index; then one for each result.
std::vector<Argument> arguments_for(std::span<const Feed> feeds, std::span<const Type> results);

/// All that a skeleton's kernels know of a call, apart from its functions.
struct SkeletonForm {
  struct Input {
    Feed feed;

    /// Of an open array: which of the program's sizes its length is.
    std::size_t length = 0;

    /// The output that is this very array.
    std::optional<std::size_t> updated_as;

    friend bool operator==(const Input&, const Input&) = default;
  };

  std::vector<Input> inputs;
  std::vector<Type> outputs;

  Combining combining = Combining::none;
  std::vector<Feed> extras;  ///< Scalars and params, for the function that combines.
  bool has_initial = false;

  /// Whether the points' rows matter. Size 0 is the number of columns, and size 1 that of rows; or
  /// else size 0 is that of points. The lengths of open arrays follow.
  bool is_grid = false;
  std::size_t sizes = 1;

  /// Whether every point's window crosses a border.
  bool is_all_border = false;

  /// Whether each total has so few terms that one thread should take them all.
  bool has_short_rows = false;

  /// Whether its points must be instances even if it has no guards, so that some can be left out.
  bool resumes = false;

  /// Whether its points are some of a larger call's: a run of them or, of a grid, some whole rows.
  /// Indices then count from two scalars, the numbers of its first point and its first row. A
  /// window's array has a *halo*: the elements, or rows, that it reaches before and after those.
  bool is_piece = false;

  /// Of a piece of a grid: whether a fold takes only a range of its points. The last two sizes are
  /// how many, and one more than how many come before.
  bool has_range = false;

  /// How far a window's halo reaches, in rows or else in elements.
  std::int64_t halo_of(const Feed& feed) const {
    if (!is_piece) return 0;
    return is_grid ? feed.row_radius : feed.column_radius;
  }

  friend bool operator==(const SkeletonForm&, const SkeletonForm&) = default;
};

/// Where one of the program's arguments comes from.
struct SkeletonSource {
  enum class List : std::uint8_t { inputs, fills, outputs, extras, initial, origins };

  List list;
  std::size_t number;  ///< For the fill of a padded window, that of its input.
};

struct SkeletonProgram {
  ProgramData program;
  std::vector<SkeletonSource> sources;
};

/// It serves any sizes that are not 0. If it has guards and nothing is combined, each point is an
/// instance. The guards' sites are those of `map` and then those of `combine`, which may be null if
/// it is not needed.
SkeletonProgram build_skeleton(const SkeletonForm& form, const Routine& map,
                               const Routine* combine);

}  // namespace codegraph::detail
