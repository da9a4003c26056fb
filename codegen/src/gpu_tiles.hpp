// The frame in which a block runs a tile of threads. It stages a few trips' operands in shared
// memory while it fetches the next, and each lane keeps a few rows and columns in registers.
#pragma once

#include <map>

#include <codegraph/ir/rounding.hpp>

#include "gpu_frame.hpp"
#include "matrix_units.hpp"

namespace codegraph::detail {

/// One side of the tile, and how its operands travel.
struct TileBorder {
  const Reuse::Side* side;
  std::string name;
  int length;        ///< Of the tile.
  int in_registers;  ///< Of a lane.

  Block statements;           ///< That give its operands.
  std::vector<Load> fetched;  ///< Those of their loads that change by trip, and need no other.
  bool runs_along_trips = true;
  int width = 1;  ///< The neighbouring elements that a lane fetches at once.

  int lanes() const { return length / in_registers; }
};

class TileFrame : public GpuFrame {
 public:
  TileFrame(const Context& context, const Launch& launch, const Kernel& kernel, Reuse reuse,
            TileShape shape, GpuPlace place, Writer& out)
      : GpuFrame(context, launch, kernel, order_axes(context, kernel, 1), std::move(place), out),
        reuse_(std::move(reuse)),
        shape_(shape),
        product_(find_product_sum(context, kernel, reuse_, shape)),
        trips_(kernel.extents[reuse_.loop->counter]),
        rows_(plan({&reuse_.rows, "row", shape.rows, shape.register_rows})),
        columns_(plan({&reuse_.columns, "column", shape.columns, shape.register_columns})),
        common_(plan({&reuse_.common, "common", 1, 1})) {}

  int tile() const override { return 1; }

  Amount units() const override;
  std::string remark() const override;
  int blocks_at_once() const override;
  void declare_shared_arrays() override;
  void print_threads() override;

 private:
  std::array<const TileBorder*, 3> borders() const { return {&rows_, &columns_, &common_}; }
  std::string_view type_of(ValueId value) const { return value_type(kernel().values[value].type); }
  std::string_view counter_type() const { return context().counter_type; }
  static std::string state(ValueId value) { return fmt::format("state{}", index_of(value)); }
  static std::string fetched(const Load& load) {
    return fmt::format("fetched{}", index_of(load.result));
  }

  std::string staged(ValueId operand) const {
    return fmt::format("staged{}_{}", place().part, index_of(operand));
  }

  Amount extent_of(const TileBorder& border) const {
    return border.side->axis ? kernel().extents[*border.side->axis] : 1;
  }
  Amount tiles_along(const TileBorder& border) const {
    return pieces_in(extent_of(border), border.length);
  }
  bool is_ragged(const TileBorder& border) const {
    return !extent_of(border).is_multiple_of(border.length);
  }

  TileBorder plan(TileBorder border) const;

  /// Whether every `width`-th element that an access reaches along a counter begins an aligned
  /// piece.
  bool starts_a_piece(const Access& access, CounterId along, int width) const;

  /// A warp is four rows of eight lanes where it can be, which needs the fewest operands.
  void find_place();

  /// A tile has no threads if a condition fails even at the corner where it does best.
  void skip_if_outside();

  /// A lane's rows come in groups of 16 bytes of operands, between which are the other lanes'.
  int group_of(const TileBorder& border) const;

  /// Within the tile, of the lane's row or column that has the border's name.
  std::string place_of(const TileBorder& border) const;

  /// Declares a border's axis. Past the edge of the grid it may stay at the last `width` places.
  void declare_axis(const TileBorder& border, std::string_view place, int width = 0);
  void open_unrolled(std::string_view name, int count, int step = 1);

  template <class Body>
  void for_each_thread(Body body) {
    open_unrolled("row", shape_.register_rows);
    open_unrolled("column", shape_.register_columns);
    body();
    out().close();
    out().close();
  }

  void bind_state();
  void start_threads();
  void finish_threads();
  void enter_if_inside(const TileBorder& border);
  std::string result(const Store& store) const;
  void store(const Store& store) override;
  void store_group(const Store& store, int group);

  /// One barrier a step is enough, since the steps use the two halves of shared memory in turn.
  void run_whole_steps();
  void run_last_trips();
  int pieces_of(const TileBorder& border, int width) const;

  /// Opens a loop over the lane's pieces of a border, and declares `step` and `place`, where each
  /// begins. Neighbouring lanes have neighbouring pieces.
  void open_pieces(const TileBorder& border, int width);
  void fetch(const TileBorder& border, std::string_view first);

  /// Copies neighbouring elements, of which `first` is one that is aligned for them all.
  template <class Target>
  void unpack(ValueId value, std::string_view first, std::string_view space, int width,
              Target target) {
    if (width == 1) {
      out().line("{} = {};", target(0), first);
      return;
    }
    const std::string type = piece_type(kernel().values[value].type, width);
    out().line("const {0} whole{1} = *({2}const {0}*)&{3};", type, index_of(value), space, first);
    for (int member = 0; member < width; ++member)
      out().line("{} = whole{}.{};", target(member), index_of(value), "xyzw"[member]);
  }

  /// Works out a border's operands, from what was fetched or else straight from memory.
  void stage(const TileBorder& border, bool is_fetched);
  std::string load(const Load& load) override;
  void run_trips(std::string_view count);
  void run_trips_on_units(const ProductSum& product);
  void take_operand(const TileBorder& border, ValueId operand);

  Reuse reuse_;
  TileShape shape_;
  std::optional<ProductSum> product_;
  Amount trips_;
  TileBorder rows_;
  TileBorder columns_;
  TileBorder common_;
  std::map<ValueId, std::string> uniform_;
  std::vector<Store> gathered_;         ///< Those that are made a group of columns at a time.
  std::span<const Load> in_registers_;  ///< While a border is being staged.
};

}  // namespace codegraph::detail
