#include "tile_shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include <codegraph/error.hpp>
#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {
namespace {

/// For a grid of several rows, and then for one of a single row.
constexpr std::array<TileShape, 15> gpu_shapes{{{128, 128, 16, 16, 8},
                                                {192, 128, 8, 12, 8},
                                                {128, 128, 16, 8, 8},
                                                {128, 64, 16, 8, 8},
                                                {128, 64, 16, 8, 4},
                                                {64, 64, 16, 8, 4},
                                                {64, 64, 16, 4, 4},
                                                {32, 64, 16, 4, 4},
                                                {32, 32, 16, 4, 2},
                                                {32, 32, 16, 2, 2},
                                                {8, 128, 16, 4, 2},
                                                {16, 16, 16, 1, 1},
                                                {1, 256, 256, 1, 2},
                                                {1, 256, 256, 1, 1},
                                                {1, 128, 256, 1, 1}}};

int or_default(int given, int otherwise) { return given != 0 ? given : otherwise; }

class GpuShaper {
 public:
  GpuShaper(const Context& context, const Kernel& kernel, const Reuse& reuse, std::int64_t room)
      : target_(context.target),
        given_(context.settings.tiles),
        kernel_(kernel),
        reuse_(reuse),
        room_(room),
        layers_(kernel.threads() / extent_of(kernel, reuse.rows) /
                extent_of(kernel, reuse.columns) * (context.spans_batch(kernel) ? 256 : 1)) {}

  /// With the caller's numbers in place of its own, and no deeper than there is room for.
  TileShape adapt(TileShape shape) const {
    shape.columns = or_default(given_.columns, shape.columns);
    shape.register_columns = or_default(given_.register_columns, shape.register_columns);
    if (reuse_.rows.axis) {
      shape.rows = or_default(given_.rows, shape.rows);
      shape.register_rows = or_default(given_.register_rows, shape.register_rows);
    }
    const Amount& trips = kernel_.extents[reuse_.loop->counter];
    const auto is_too_deep = [&] {
      return shared_bytes_of(kernel_, reuse_, shape) > room_ || shape.depth > trips.typical();
    };
    while (shape.depth > 4 && is_too_deep()) shape.depth /= 2;
    shape.depth = or_default(given_.depth, shape.depth);
    return shape;
  }

  /// Why the device cannot run it; or nothing.
  std::string fault_of(const TileShape& shape) const {
    if (shape.rows % shape.register_rows != 0 || shape.columns % shape.register_columns != 0)
      return "the rows and columns in registers do not divide those of the tile";
    if (shape.block() > target_.largest_block)
      return fmt::format("a block would have {} lanes, of at most {}", shape.block(),
                         target_.largest_block);
    const std::int64_t bytes = shared_bytes_of(kernel_, reuse_, shape);
    return bytes <= room_
               ? ""
               : fmt::format("it would take {} bytes of shared memory, of {}", bytes, room_);
  }

  /// In issue slots of the busiest multiprocessor.
  double time_of(const TileShape& shape) const {
    const int threads = shape.register_rows * shape.register_columns;
    const double operand_bytes =
        shape.register_rows * bytes_of(kernel_, reuse_.rows.operands) +
        shape.register_columns * bytes_of(kernel_, reuse_.columns.operands) +
        bytes_of(kernel_, reuse_.common.operands);
    const double staged_bytes =
        static_cast<double>(shared_bytes_of(kernel_, reuse_, shape)) / (2 * shape.depth);
    const double core = std::max(cost_of(kernel_, reuse_.core) - 1, 1.0);
    const double trip = threads * core + operand_bytes / 4 + 2 * staged_bytes / shape.block();

    const std::int64_t blocks = layers_ * pieces_in(extent_of(kernel_, reuse_.rows), shape.rows) *
                                pieces_in(extent_of(kernel_, reuse_.columns), shape.columns);
    const auto lanes =
        static_cast<double>(pieces_in(blocks, target_.multiprocessors) * shape.block());
    // Fewer lanes than this leave it waiting. The more that each does, the fewer are needed.
    const double enough_lanes = threads >= 16 ? 256 : 2048;
    const int held = threads * bytes_of(kernel_, reuse_.state());
    // No other block has room beside it, to work while it waits at a barrier.
    const double crowding = held * shape.block() >= 128 * 1024 ? 1.1 : 1;
    const bool is_long = threads * (core + cost_outside()) > target_.most_unrolled / 2.0;
    return trip * crowding * std::max(lanes, std::sqrt(lanes * enough_lanes)) *
           (held > most_held(shape) || is_long ? 16 : 1);
  }

 private:
  /// The bytes of totals that a lane may keep. Edges and unaligned rows take registers of their
  /// own. At open sizes, the largest tiles may leave most multiprocessors idle in the last round.
  int most_held(const TileShape& shape) const {
    if (is_whole(shape)) return 512;
    return kernel_.points().is_fixed() ? 384 : 256;
  }

  bool is_whole(const TileShape& shape) const {
    const auto is_covered = [&](const Reuse::Side& side, int length) {
      return !side.axis || kernel_.extents[*side.axis].is_multiple_of(length);
    };
    return is_covered(reuse_.rows, shape.rows) && is_covered(reuse_.columns, shape.columns) &&
           kernel_.extents[reuse_.loop->counter].is_multiple_of(shape.depth);
  }

  double cost_outside() const { return cost_of(kernel_, statements_after(kernel_, reuse_)) / 4; }

  const Target& target_;
  const Tiles& given_;
  const Kernel& kernel_;
  const Reuse& reuse_;
  std::int64_t room_;
  std::int64_t layers_;
};

}  // namespace

std::string TileShape::text() const {
  return fmt::format("in tiles of {} x {}, {} trips at a time, {} x {} in registers", rows, columns,
                     depth, register_rows, register_columns);
}

std::int64_t shared_bytes_of(const Kernel& kernel, const Reuse& reuse, const TileShape& shape) {
  return std::int64_t{2} * shape.depth *
         (staged_pitch(shape.rows) * bytes_of(kernel, reuse.rows.operands) +
          staged_pitch(shape.columns) * bytes_of(kernel, reuse.columns.operands) +
          bytes_of(kernel, reuse.common.operands));
}

std::optional<TileShape> shape_for_gpu(const Context& context, const Kernel& kernel,
                                       const Reuse& reuse, std::int64_t room, int block) {
  const GpuShaper shaper(context, kernel, reuse, room);
  std::optional<TileShape> best;
  std::string fault;
  for (const TileShape& listed : gpu_shapes) {
    if ((listed.rows > 1) != reuse.rows.axis.has_value()) continue;
    const TileShape shape = shaper.adapt(listed);
    fault = shaper.fault_of(shape);
    if (!fault.empty() || (block != 0 && shape.block() != block)) continue;
    if (!best || shaper.time_of(shape) < shaper.time_of(*best)) best = shape;
  }
  const Tiles& given = context.settings.tiles;
  const bool is_asked =
      given.rows + given.columns + given.depth + given.register_rows + given.register_columns > 0;
  if (!best && is_asked && block == 0)
    throw Error(
        fmt::format("the tiles in the options do not suit this kernel and device: {}", fault));
  return best;
}

TileShape shape_for_cpu(const Context& context, const Kernel& kernel, const Reuse& reuse) {
  const Target& target = context.target;
  const Tiles& given = context.settings.tiles;
  const bool has_narrow =
      std::ranges::any_of(kernel.values, [](const Value& one) { return size_of(one.type) == 4; });
  const int lanes = target.vector_bytes / (has_narrow ? 4 : 8);
  const auto registers_for = [&](std::span<const ValueId> values, int columns) {
    return bytes_of(kernel, values) * columns / target.vector_bytes;
  };

  // Two vectors across halve the broadcasts. The rows then take the registers that are left.
  TileShape shape{};
  const std::int64_t columns = extent_of(kernel, reuse.columns);
  const int vectors = columns > lanes && registers_for(reuse.state(), lanes) <= 2 ? 2 : 1;
  shape.register_columns = round_up(or_default(given.register_columns, vectors * lanes), lanes);
  const int spare = (target.vector_bytes == 64 ? 32 : 16) - (reuse.core.size() > 2 ? 4 : 2) -
                    registers_for(reuse.columns.operands, shape.register_columns);
  const std::int64_t rows = extent_of(kernel, reuse.rows);
  const auto for_code = static_cast<int>(400 / cost_of(kernel, reuse.loop->body));
  const int most_rows = std::clamp(
      std::min(spare / registers_for(reuse.state(), shape.register_columns), for_code), 1, 12);
  shape.register_rows = or_default(given.register_rows,
                                   static_cast<int>(pieces_in(rows, pieces_in(rows, most_rows))));

  // The columns' operands are read again for every few rows, so they stay in half of the cache.
  const std::int64_t side =
      4096 / std::max(static_cast<int>(std::sqrt(4.0 * bytes_of(kernel, reuse.state()))), 4);
  shape.columns = round_up(or_default(given.columns, static_cast<int>(std::min(columns, side))),
                           shape.register_columns);
  shape.rows =
      round_up(or_default(given.rows, static_cast<int>(std::min(rows, side))), shape.register_rows);
  const std::int64_t of_a_trip =
      std::max(shape.columns * bytes_of(kernel, reuse.columns.operands), 1);
  const std::int64_t depth = std::clamp<std::int64_t>(target.cache_bytes / 2 / of_a_trip, 32, 256);
  const std::int64_t trips = kernel.extent(reuse.loop->counter);
  shape.depth =
      or_default(given.depth, static_cast<int>(pieces_in(trips, pieces_in(trips, depth))));
  return shape;
}

void check(const Tiles& tiles) {
  const auto check_one = [](std::string_view name, int value, int most) {
    if (value < 0 || value > most)
      throw Error(
          fmt::format("the option tiles.{} is {}, but must be from 0 to {}", name, value, most));
  };
  check_one("rows", tiles.rows, 4096);
  check_one("columns", tiles.columns, 4096);
  check_one("depth", tiles.depth, 4096);
  check_one("register_rows", tiles.register_rows, 32);
  check_one("register_columns", tiles.register_columns, 128);
  check_one("stencil_rows", tiles.stencil_rows, 32);
}

}  // namespace codegraph::detail
