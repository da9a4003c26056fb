#include "matrix_units.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

bool suits_units(const TileShape& shape) {
  return shape.register_rows % MatrixUnit::rows == 0 &&
         shape.register_columns % MatrixUnit::columns == 0 &&
         shape.depth % MatrixUnit::trips == 0 && shape.lanes_down() % MatrixUnit::lanes_down == 0 &&
         shape.lanes_across() % MatrixUnit::lanes_across == 0;
}

}  // namespace

std::optional<ProductSum> find_product_sum(const Context& context, const Kernel& kernel,
                                           const Reuse& reuse, const TileShape& shape) {
  if (context.target.language != Language::cuda || context.settings.math != Math::fast ||
      !suits_units(shape) || reuse.state().size() != 1 || reuse.rows.operands.size() != 1 ||
      reuse.columns.operands.size() != 1 || reuse.core.empty() || reuse.core.size() > 2)
    return std::nullopt;
  const Carried& carried = reuse.loop->carried.front();
  const auto* product = reuse.core.front().as<Compute>();
  const auto* sum = reuse.core.back().as<Compute>();
  const std::array factors{reuse.rows.operands.front(), reuse.columns.operands.front()};
  if (product == nullptr || sum == nullptr || sum->result != carried.next ||
      kernel.values[carried.variable].type != Type::float64 ||
      !std::ranges::is_permutation(std::span(product->slots).first(2), factors))
    return std::nullopt;

  const Op op = sum->operation.op();
  const std::array terms{carried.variable, product->result};
  const auto given = std::span(sum->slots).first(2);
  const bool is_fused = product == sum && op == Op::fma && sum->slots[2] == carried.variable;
  const bool is_apart = product->operation.op() == Op::mul &&
                        ((op == Op::add && std::ranges::is_permutation(given, terms)) ||
                         (op == Op::sub && std::ranges::equal(given, terms)));
  if (!is_fused && !is_apart) return std::nullopt;
  return ProductSum{carried.variable, op == Op::sub};
}

std::string_view matrix_unit_definitions() {
  return R"(
// Four trips, for two rows and two columns of each lane of a warp. A lane gives its own rows'
// operands and those of column lane / 4 of the warp's eight, all for trip lane % 4.
__device__ inline void add_products(f64* upper, f64* lower, f64 first, f64 second, f64 column) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1]) : "d"(first), "d"(second), "d"(column));
#elif __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
      : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1]) : "d"(first), "d"(second), "d"(column));
#endif
}
)";
}

}  // namespace codegraph::detail
