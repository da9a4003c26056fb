#include "skeleton/point.hpp"

namespace codegraph::detail {

GridPoint::GridPoint(KernelBuilder& builder, const Counting& counting, Grid grid, Index row,
                     Index column, bool is_inside)
    : builder_(builder),
      counting_(counting),
      grid_(std::move(grid)),
      place_(column),
      is_inside_(is_inside) {
  place_.add(row, grid_.columns);
  coordinates_.emplace(std::move(row), std::move(column));
}

GridPoint::GridPoint(KernelBuilder& builder, const Counting& counting, Grid grid, Index place)
    : builder_(builder), counting_(counting), grid_(std::move(grid)), place_(std::move(place)) {
  if (grid_.rows == 1) coordinates_.emplace(Index(), place_);
}

Index GridPoint::row() const { return coordinates_ ? coordinates_->first : divide_place(Op::div); }

Index GridPoint::column() const {
  return coordinates_ ? coordinates_->second : divide_place(Op::rem);
}

Index GridPoint::divide_place(Op op) const {
  const ValueId wide = builder_.apply(
      op,
      {index(Feeding::element_index), counting_.value_of(builder_, Type::int64, {grid_.columns})});
  return {.indirect = builder_.compute({Op::convert, Type::int64, Type::int32}, {&wide, 1})};
}

ValueId GridPoint::index(Feeding which) const {
  if (which == Feeding::element_index) return counting_.value_of(builder_, Type::int64, place_);
  return counting_.value_of(builder_, Type::int64, which == Feeding::row_index ? row() : column());
}

ValueId GridPoint::narrow(const Index& index) const {
  return counting_.value_of(builder_, Type::int32, index);
}

GridPoint::Brought GridPoint::bring_in(ValueId coordinate, const Amount& extent,
                                       Border border) const {
  const auto apply = [&](Op op, std::initializer_list<ValueId> operands) {
    return builder_.apply(op, operands);
  };
  const ValueId zero = narrow({0});
  const ValueId length = narrow({extent});
  // Only on so small a grid can a window go more than once round it.
  if (border == Border::cyclic && grid_.is_all_border)
    coordinate = apply(Op::rem, {coordinate, length});
  const ValueId is_before = apply(Op::lt, {coordinate, zero});
  const ValueId is_after = apply(Op::le, {length, coordinate});
  const bool wraps = border == Border::cyclic;
  const ValueId if_before = wraps ? apply(Op::add, {coordinate, length}) : zero;
  const ValueId if_after = wraps ? apply(Op::sub, {coordinate, length}) : narrow({extent - 1});
  return {apply(Op::select,
                {is_before, if_before, apply(Op::select, {is_after, if_after, coordinate})}),
          apply(Op::bit_not, {apply(Op::bit_or, {is_before, is_after})})};
}

ValueId GridPoint::load_near(BufferId buffer, const Feed& window, const Index& element,
                             std::optional<BufferId> fill) const {
  const std::int64_t width = 2 * window.column_radius + 1;
  Index down{-window.row_radius};
  Index across{-window.column_radius};
  if (element.is_constant()) {
    down.offset += element.offset.fixed() / width;
    across.offset += element.offset.fixed() % width;
  } else if (window.row_radius == 0) {
    across = element;
    across.offset -= window.column_radius;
  } else {
    down.indirect = builder_.apply(Op::div, {narrow(element), narrow({width})});
    across.indirect = builder_.apply(Op::rem, {narrow(element), narrow({width})});
  }

  if (grid_.has_row_halos) down.offset += window.row_radius;
  if (grid_.has_column_halos) across.offset += window.column_radius;
  if (is_inside_ && !down.indirect && !across.indirect) {
    Index near = place_;
    near.add(down, grid_.columns);
    near.add(across);
    return builder_.load(window.type, {buffer, near});
  }
  const auto moved = [&](const Index& from, const Index& by, const Amount& extent, bool has_halo) {
    const ValueId coordinate = builder_.apply(Op::add, {narrow(from), narrow(by)});
    return is_inside_ || has_halo || by == Index()
               ? Brought{coordinate, builder_.constant(Type::boolean, to_bits(true))}
               : bring_in(coordinate, extent, window.border);
  };
  const Brought y = moved(row(), down, grid_.rows, grid_.has_row_halos);
  const Brought x = moved(column(), across, grid_.columns, grid_.has_column_halos);
  const ValueId near = builder_.apply(
      Op::add, {builder_.apply(Op::mul, {y.coordinate, narrow({grid_.columns})}), x.coordinate});
  const ValueId found = builder_.load(window.type, {buffer, {.indirect = near}});
  if (!fill) return found;
  return builder_.apply(Op::select, {builder_.apply(Op::bit_and, {y.was_inside, x.was_inside}),
                                     found, builder_.load(window.type, {*fill, {}})});
}

}  // namespace codegraph::detail
