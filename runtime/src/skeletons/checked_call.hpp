#pragma once

#include <codegraph/ir/skeleton_program.hpp>
#include <codegraph/skeletons/call.hpp>

namespace codegraph::detail {

/// A skeleton's call whose arguments agree.
struct CheckedCall {
  /// Throws an `Error` that names the arguments, if they do not. One that `is_shared` with other
  /// processes may have nothing to reduce.
  explicit CheckedCall(const SkeletonCall& given, bool is_shared = false);

  /// One like another, for `SkeletonPiece` to change.
  CheckedCall(const SkeletonCall& given, const CheckedCall& model)
      : call(given),
        form(model.form),
        sizes(model.sizes),
        rows(model.rows),
        columns(model.columns) {}

  const SkeletonCall& call;
  SkeletonForm form;
  std::vector<std::int64_t> sizes;

  /// Of the grid. If the rows do not matter, there is one.
  std::size_t rows = 1;
  std::size_t columns = 0;

  // Of a piece, or of one process's part:
  std::size_t first_point = 0;
  std::size_t first_row = 0;
  std::size_t skipped = 0;  ///< The points before its range.

  std::size_t points() const {
    return form.has_range ? static_cast<std::size_t>(sizes.end()[-2]) : rows * columns;
  }
  bool combines() const { return form.combining != Combining::none; }

  /// Of a fold: how many rows of terms it has, how long they are, and the point of a term.
  std::size_t folds() const;
  std::size_t terms() const;
  std::size_t point_of(std::size_t fold, std::size_t term) const {
    return form.combining == Combining::columns ? term * columns + fold
                                                : fold * columns + skipped + term;
  }

  /// Whether kernels can run it, which they cannot if some size is 0.
  bool has_elements() const;

  std::vector<Feed> input_feeds() const;
};

}  // namespace codegraph::detail
