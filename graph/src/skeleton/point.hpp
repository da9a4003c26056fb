#pragma once

#include "skeleton/inline_routine.hpp"

namespace codegraph::detail {

/// The point of a call's grid that a kernel's thread runs, and how it reaches its elements.
class GridPoint {
 public:
  struct Grid {
    Amount rows;
    Amount columns;
    bool is_all_border;
    bool has_row_halos;  ///< See `SkeletonForm::is_piece`.
    bool has_column_halos;
  };

  /// One whose row and column are affine. With `is_inside`, no window of its crosses a border.
  GridPoint(KernelBuilder& builder, const Counting& counting, Grid grid, Index row, Index column,
            bool is_inside);

  /// One that knows only its place among all.
  GridPoint(KernelBuilder& builder, const Counting& counting, Grid grid, Index place);

  const Index& place() const { return place_; }

  /// That of an element that each row has, or each column.
  Index row() const;
  Index column() const;

  /// As an int64.
  ValueId index(Feeding which) const;

  /// An element of its window, counting row by row. `fill` is a scalar, if the window is padded.
  ValueId load_near(BufferId buffer, const Feed& window, const Index& element,
                    std::optional<BufferId> fill) const;

 private:
  /// An int32 that is on the grid, and whether it was so at first.
  struct Brought {
    ValueId coordinate;
    ValueId was_inside;
  };

  Index divide_place(Op op) const;
  Brought bring_in(ValueId coordinate, const Amount& extent, Border border) const;
  ValueId narrow(const Index& index) const;

  KernelBuilder& builder_;
  const Counting& counting_;
  Grid grid_;
  Index place_;
  std::optional<std::pair<Index, Index>> coordinates_;
  bool is_inside_ = false;
};

}  // namespace codegraph::detail
