// From compute capability 8.0, a warp can add a block of float64 products in one instruction, at
// twice the rate of its lanes. Each is fused with its sum, and otherwise as IEEE has it.
#pragma once

#include "tile_shapes.hpp"

namespace codegraph::detail {

/// A trip that only adds the product of a row's operand and a column's to a total.
struct ProductSum {
  ValueId total;
  bool subtracts = false;
};

/// What one instruction takes of a lane's rows and columns and of the trips, and how a warp's lanes
/// must lie.
struct MatrixUnit {
  static constexpr int rows = 2;
  static constexpr int columns = 2;
  static constexpr int trips = 4;
  static constexpr int lanes_down = 8;
  static constexpr int lanes_across = 4;
};

/// None unless the target has the units, fusing is allowed, and the trip and the tile suit them.
std::optional<ProductSum> find_product_sum(const Context& context, const Kernel& kernel,
                                           const Reuse& reuse, const TileShape& shape);

/// Of `add_products`.
std::string_view matrix_unit_definitions();

}  // namespace codegraph::detail
