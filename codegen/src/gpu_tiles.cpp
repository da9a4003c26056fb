// The frame in which a block runs a tile of threads. It stages a few trips' operands in shared
// memory while it fetches the next, and each lane keeps a few rows and columns in registers.
#include <algorithm>
#include <bit>
#include <codegraph/ir/rounding.hpp>
#include <map>
#include <numeric>

#include "gpu_frame.hpp"
#include "matrix_units.hpp"

namespace codegraph::detail {
namespace {

/// One side of the tile, and how its operands travel.
struct Border {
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

  Amount units() const override {
    Amount tiles = tiles_along(rows_) * tiles_along(columns_);
    for (const Axis& layer : reuse_.layers) tiles *= layer.counter ? layer.extent : 1;
    return tiles;
  }

  std::string remark() const override {
    return shape_.text() + (product_ ? ", on matrix units" : "");
  }

  int blocks_at_once() const override {
    const int words =
        shape_.register_rows * shape_.register_columns * bytes_of(kernel(), reuse_.state()) / 4;
    return words > 64 || words < 32 ? 1 : std::max(512 / shape_.block(), 1);
  }

  void declare_shared_arrays() override {
    for (const Border* border : borders()) {
      for (const ValueId operand : border->side->operands) {
        out().line("{} {} {}[2][{}]{};", words().shared, type_of(operand), staged(operand),
                   shape_.depth,
                   border->side->axis ? fmt::format("[{}]", staged_pitch(border->length)) : "");
      }
    }
  }

  void print_threads() override {
    find_place();
    start_threads();
    print(statements_for(kernel(), reuse_, reuse_.uniform));
    for (const ValueId value : reuse_.uniform) define(value, read(value).text);
    for (const ValueId value : reuse_.uniform) uniform_.emplace(value, read(value).text);
    if (!trips_.is_fixed() || trips_.fixed() >= shape_.depth) run_whole_steps();
    if (!trips_.is_multiple_of(shape_.depth)) run_last_trips();
    finish_threads();
  }

 private:
  std::array<const Border*, 3> borders() const { return {&rows_, &columns_, &common_}; }
  std::string_view type_of(ValueId value) const { return value_type(kernel().values[value].type); }
  std::string_view counter_type() const { return context().counter_type; }
  static std::string state(ValueId value) { return fmt::format("state{}", index_of(value)); }
  static std::string fetched(const Load& load) {
    return fmt::format("fetched{}", index_of(load.result));
  }

  std::string staged(ValueId operand) const {
    return fmt::format("staged{}_{}", place().part, index_of(operand));
  }

  Amount extent_of(const Border& border) const {
    return border.side->axis ? kernel().extents[*border.side->axis] : 1;
  }
  Amount tiles_along(const Border& border) const {
    return pieces_in(extent_of(border), border.length);
  }
  bool is_ragged(const Border& border) const {
    return !extent_of(border).is_multiple_of(border.length);
  }

  Border plan(Border border) const {
    border.statements = statements_for(kernel(), reuse_, border.side->operands);
    for (const Statement& statement : border.statements) {
      const Load* load = statement.as<Load>();
      if (load != nullptr && !load->from.index.indirect &&
          load->from.index.stride(reuse_.loop->counter) != 0 &&
          context().program.buffers[load->from.buffer].storage != Storage::integers)
        border.fetched.push_back(*load);
    }
    border.runs_along_trips = runs_along_trips(context(), kernel(), reuse_, *border.side);
    for (const int width : {2, 4}) {
      const int run = border.runs_along_trips ? shape_.depth : border.length;
      const bool is_whole =
          run % width == 0 && (border.runs_along_trips || extent_of(border).is_multiple_of(width));
      const CounterId along =
          border.runs_along_trips ? reuse_.loop->counter : border.side->counter();
      const auto fits = [&](const Load& load) { return starts_a_piece(load.from, along, width); };
      if (is_whole && border.length * shape_.depth >= width * shape_.block() &&
          std::ranges::all_of(border.fetched, fits))
        border.width = width;
    }
    return border;
  }

  /// Whether every `width`-th element that an access reaches along a counter begins an aligned
  /// piece.
  bool starts_a_piece(const Access& access, CounterId along, int width) const {
    const Buffer& buffer = context().program.buffers[access.buffer];
    const auto keeps_alignment = [&](const Term& term) {
      return term.counter == along ? term.stride == 1 : term.stride.is_multiple_of(width);
    };
    const bool is_batched = context().shape.batched && !buffer.is_shared();
    return context().shape.aligned && !context().shape.is_planar(access.buffer) &&
           !access.index.indirect && buffer.element_bytes() >= 4 &&
           buffer.element_bytes() * width <= 16 &&
           (!is_batched || buffer.length().is_multiple_of(width)) &&
           access.index.stride(along) == 1 && access.index.offset.is_multiple_of(width) &&
           std::ranges::all_of(access.index.terms, keeps_alignment);
  }

  /// A warp is four rows of eight lanes where it can be, which needs the fewest operands.
  void find_place() {
    const std::string across = Context::operand(tiles_along(columns_));
    const std::string down = Context::operand(tiles_along(rows_));
    out().line("const {} tile = {};", position_type(), place().block_number);
    out().line("const {} first_column = tile % {} * {};", counter_type(), across, shape_.columns);
    if (rows_.side->axis)
      out().line("const {} first_row = tile / {} % {} * {};", counter_type(), across, down,
                 shape_.rows);
    declare_axes(reuse_.layers, fmt::format("tile / {} / {}", across, down));
    skip_if_outside();

    out().line("const int lane = {};", words().lane_number);
    const int wide = shape_.lanes_across();
    const int of_a_warp = product_ ? MatrixUnit::lanes_across : 8;
    if (!rows_.side->axis) {
      out().line("const int column_lane = lane;");
    } else if (wide % of_a_warp == 0 && shape_.lanes_down() % (warp / of_a_warp) == 0) {
      out().line("const int column_lane = lane / {0} % {1} * {2} + lane % {2};", warp,
                 wide / of_a_warp, of_a_warp);
      out().line("const int row_lane = lane / {0} * {1} + lane / {2} % {1};",
                 warp / of_a_warp * wide, warp / of_a_warp, of_a_warp);
    } else {
      out().line("const int column_lane = lane % {0}, row_lane = lane / {0};", wide);
    }
  }

  /// A tile has no threads if a condition fails even at the corner where it does best.
  void skip_if_outside() {
    if (!context().target.has_barriers_in_branches) return;
    for (const Index& condition : kernel().conditions) {
      if (!std::ranges::all_of(condition.terms, &Amount::is_fixed, &Term::stride)) continue;
      out().open("");
      for (const Border* border : {&rows_, &columns_}) {
        const std::optional<CounterId> axis = border->side->axis;
        if (!axis || condition.stride(*axis) == 0) continue;
        out().line("const {} {} = first_{} + {};", counter_type(), Context::counter(*axis),
                   border->name, condition.stride(*axis).fixed() > 0 ? border->length - 1 : 0);
      }
      leave_if(fmt::format("{} < 0", Context::sum(condition)));
      out().close();
    }
  }

  /// A lane's rows come in groups of 16 bytes of operands, between which are the other lanes'.
  int group_of(const Border& border) const {
    if (border.side->operands.empty()) return 1;
    std::size_t widest = 4;
    for (const ValueId operand : border.side->operands)
      widest = std::max(widest, size_of(kernel().values[operand].type));
    return std::gcd(border.in_registers, static_cast<int>(16 / widest));
  }

  /// Within the tile, of the lane's row or column that has the border's name.
  std::string place_of(const Border& border) const {
    const int group = group_of(border);
    if (group == 1) return fmt::format("{0} * {1} + {0}_lane", border.name, border.lanes());
    return fmt::format("{0} / {1} * {2} + {0}_lane * {1} + {0} % {1}", border.name, group,
                       group * border.lanes());
  }

  /// Declares a border's axis. Past the edge of the grid it may stay at the last `width` places.
  void declare_axis(const Border& border, std::string_view place, int width = 0) {
    if (!border.side->axis) return;
    std::string value = fmt::format("first_{} + {}", border.name, place);
    if (width > 0 && is_ragged(border))
      value = fmt::format("min({}, ({})({}))", value, counter_type(),
                          Context::number(extent_of(border) - width));
    out().line("const {} {} = {};", counter_type(), Context::counter(*border.side->axis), value);
  }

  void open_unrolled(std::string_view name, int count, int step = 1) {
    out().line("#pragma unroll");
    out().open("for (int {0} = 0; {0} < {1}; {2})", name, count,
               step == 1 ? fmt::format("++{}", name) : fmt::format("{} += {}", name, step));
  }

  template <class Body>
  void for_each_thread(Body body) {
    open_unrolled("row", shape_.register_rows);
    open_unrolled("column", shape_.register_columns);
    body();
    out().close();
    out().close();
  }

  void bind_state() {
    for (const ValueId value : reuse_.state()) bind(value, state(value) + "[row][column]");
  }

  void start_threads() {
    const std::vector<ValueId> values = reuse_.state();
    const std::vector<ValueId> initial = reuse_.initial_state();
    for (const ValueId value : values)
      out().line("{} {}[{}][{}];", type_of(value), state(value), shape_.register_rows,
                 shape_.register_columns);
    for_each_thread([&] {
      const Block statements = statements_for(kernel(), reuse_, initial);
      if (!statements.empty()) {
        for (const Border* border : {&rows_, &columns_})
          declare_axis(*border, place_of(*border), 1);
      }
      print(statements);
      for (std::size_t at = 0; at < values.size(); ++at)
        out().line("{}[row][column] = {};", state(values[at]), read(initial[at]).text);
    });
  }

  void finish_threads() {
    const Block statements = statements_after(kernel(), reuse_);
    const int group = group_of(columns_);
    const bool are_groups_whole =
        group > 1 && kernel().is_box() && extent_of(columns_).is_multiple_of(group);
    for (const Statement& statement : statements) {
      const auto* store = statement.as<Store>();
      if (store != nullptr && are_groups_whole &&
          starts_a_piece(store->to, columns_.side->counter(), group))
        gathered_.push_back(*store);
    }

    open_unrolled("row", shape_.register_rows);
    enter_if_inside(rows_);
    open_unrolled("leader", shape_.register_columns, group);
    for (const Store& store : gathered_)
      out().line("{} {}[{}];", type_of(store.value), result(store), group);
    open_unrolled("member", group);
    out().line("const int column = leader + member;");
    enter_if_inside(columns_);
    for (const Index& condition : kernel().conditions)
      out().line("if ({} < 0) continue;", Context::sum(condition));
    bind_state();
    print(statements);
    out().close();
    if (!gathered_.empty()) {
      out().line("const int column = leader;");
      enter_if_inside(columns_);
    }
    for (const Store& store : gathered_) store_group(store, group);
    out().close();
    out().close();
  }

  void enter_if_inside(const Border& border) {
    declare_axis(border, place_of(border));
    if (!is_ragged(border)) return;
    out().line("if ({} >= {}) continue;", Context::counter(border.side->counter()),
               Context::number(extent_of(border)));
  }

  std::string result(const Store& store) const {
    return fmt::format("result{}",
                       std::ranges::find(gathered_, store.to, &Store::to) - gathered_.begin());
  }

  void store(const Store& store) override {
    if (std::ranges::count(gathered_, store.to, &Store::to) == 0) {
      GpuFrame::store(store);
    } else {
      out().line("{}[member] = {};", result(store), read(store.value).text);
    }
  }

  void store_group(const Store& store, int group) {
    const std::string type = piece_type(kernel().values[store.value].type, group);
    out().open("");
    out().line("{} whole;", type);
    for (int member = 0; member < group; ++member)
      out().line("whole.{} = {}[{}];", "xyzw"[member], result(store), member);
    out().line("*({}{}*)&{} = whole;", words().global, type, element(store.to));
    out().close();
  }

  /// One barrier a step is enough, since the steps use the two halves of shared memory in turn.
  void run_whole_steps() {
    const std::string trips = Context::number(trips_);
    const auto fetch_all = [&](std::string_view first) {
      for (const Border* border : borders()) fetch(*border, first);
    };
    for (const Border* border : borders()) {
      for (const Load& load : border->fetched)
        out().line("{} {}[{}][{}];", type_of(load.result), fetched(load),
                   pieces_of(*border, border->width), border->width);
    }
    if (!trips_.is_fixed()) out().open("if ({} <= {})", shape_.depth, trips);
    fetch_all("0");
    if (!trips_.is_fixed()) out().close();
    out().open("for ({0} first = 0; first + {1} <= {2}; first += {1})", counter_type(),
               shape_.depth, trips);
    out().line("const int half_in_use = first / {} & 1;", shape_.depth);
    for (const Border* border : borders()) stage(*border, true);
    out().line("{}", words().barrier);
    out().open("if (first + {} <= {})", 2 * shape_.depth, trips);
    fetch_all(fmt::format("first + {}", shape_.depth));
    out().close();
    const double trip =
        cost_of(kernel(), reuse_.core) * shape_.register_rows * shape_.register_columns;
    const auto unrolled = std::bit_floor(static_cast<unsigned>(
        std::max(context().target.most_unrolled / (trip < 128 ? 8.0 : 1.0) / trip, 1.0)));
    if (product_) {
      out().line("#if __CUDA_ARCH__ >= 800");
      run_trips_on_units(*product_);
      out().line("#else");
    }
    out().line("#pragma unroll {}", std::min(static_cast<int>(unrolled), shape_.depth));
    run_trips(fmt::to_string(shape_.depth));
    if (product_) out().line("#endif");
    out().close();
  }

  void run_last_trips() {
    const Amount steps = quotient(trips_, shape_.depth);
    out().open("");
    out().line("const {} first = {};", counter_type(), Context::number(steps * shape_.depth));
    out().line("const int half_in_use = first / {} & 1, left = {} - first;", shape_.depth,
               Context::number(trips_));
    for (const Border* border : borders()) stage(*border, false);
    out().line("{}", words().barrier);
    out().line("#pragma unroll 1");
    run_trips("left");
    out().close();
  }

  int pieces_of(const Border& border, int width) const {
    return pieces_in(border.length * shape_.depth / width, shape_.block());
  }

  /// Opens a loop over the lane's pieces of a border, and declares `step` and `place`, where each
  /// begins. Neighbouring lanes have neighbouring pieces.
  void open_pieces(const Border& border, int width) {
    const int total = border.length * shape_.depth / width;
    open_unrolled("piece", pieces_of(border, width));
    out().line("const int at = piece * {} + lane;", shape_.block());
    if (total % shape_.block() != 0) out().line("if (at >= {}) break;", total);
    const int run = (border.runs_along_trips ? shape_.depth : border.length) / width;
    const auto [near, far] =
        border.runs_along_trips ? std::pair("step", "place") : std::pair("place", "step");
    out().line("const int {} = at % {}{};", near, run,
               width > 1 ? fmt::format(" * {}", width) : "");
    if (border.side->axis) out().line("const int {} = at / {};", far, run);
  }

  void fetch(const Border& border, std::string_view first) {
    if (border.fetched.empty()) return;
    open_pieces(border, border.width);
    declare_axis(border, "place", border.runs_along_trips ? 1 : border.width);
    out().line("const {} {} = {} + step;", counter_type(), Context::counter(reuse_.loop->counter),
               first);
    for (const Load& load : border.fetched)
      unpack(load.result, element(load.from), words().global, border.width,
             [&](int member) { return fmt::format("{}[piece][{}]", fetched(load), member); });
    out().close();
  }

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
  void stage(const Border& border, bool is_fetched) {
    if (border.side->operands.empty()) return;
    const int width = is_fetched ? border.width : 1;
    open_pieces(border, width);
    if (!is_fetched) out().line("if (step >= left) continue;");
    open_unrolled("member", width);
    const std::string step = border.runs_along_trips ? "step + member" : "step";
    const std::string place = border.runs_along_trips ? "place" : "place + member";
    if (!is_fetched || border.statements.size() > border.fetched.size()) {
      declare_axis(border, place, 1);
      out().line("const {} {} = first + {};", counter_type(),
                 Context::counter(reuse_.loop->counter), step);
    }
    in_registers_ = is_fetched ? std::span(border.fetched) : std::span<const Load>();
    print(border.statements);
    in_registers_ = {};
    for (const ValueId operand : border.side->operands) {
      out().line("{}[half_in_use][{}]{} = {};", staged(operand), step,
                 border.side->axis ? fmt::format("[{}]", place) : "", read(operand).text);
    }
    out().close();
    out().close();
  }

  std::string load(const Load& load) override {
    const bool is_fetched = std::ranges::count(in_registers_, load.result, &Load::result) > 0;
    return is_fetched ? fetched(load) + "[piece][member]" : GpuFrame::load(load);
  }

  void run_trips(std::string_view count) {
    out().open("for (int step = 0; step < {}; ++step)", count);
    for (const Border* border : borders()) {
      for (const ValueId operand : border->side->operands) take_operand(*border, operand);
    }
    for (const auto& [value, text] : uniform_) bind(value, text);
    bind_state();
    for_each_thread([&] {
      print(reuse_.core);
      advance(*reuse_.loop);
    });
    out().close();
  }

  void run_trips_on_units(const ProductSum& product) {
    const ValueId of_row = reuse_.rows.operands.front();
    open_unrolled("start", shape_.depth, MatrixUnit::trips);
    out().line("const int step = start + lane % {};", MatrixUnit::trips);
    take_operand(rows_, of_row);
    open_unrolled("column", shape_.register_columns, MatrixUnit::columns);
    out().line(
        "const f64 of_column = {}[half_in_use][step][column * {} + column_lane / 4 * 8 + lane % 32 "
        "/ 4];",
        staged(reuse_.columns.operands.front()), columns_.lanes());
    open_unrolled("row", shape_.register_rows, MatrixUnit::rows);
    out().line(
        "add_products(&{0}[row][column], &{0}[row + 1][column], {1}operand{2}[row], "
        "{1}operand{2}[row + 1], of_column);",
        state(product.total), product.subtracts ? "-" : "", index_of(of_row));
    out().close();
    out().close();
    out().close();
  }

  void take_operand(const Border& border, ValueId operand) {
    const std::string of_step = staged(operand) + "[half_in_use][step]";
    if (!border.side->axis) {
      define(operand, of_step);
      return;
    }
    const std::string name = fmt::format("operand{}", index_of(operand));
    const int group = group_of(border);
    out().line("{} {}[{}];", type_of(operand), name, border.in_registers);
    open_unrolled(border.name, border.in_registers, group);
    unpack(operand, fmt::format("{}[{}]", of_step, place_of(border)), words().local, group,
           [&](int member) { return fmt::format("{}[{} + {}]", name, border.name, member); });
    out().close();
    bind(operand, fmt::format("{}[{}]", name, border.name));
  }

  Reuse reuse_;
  TileShape shape_;
  std::optional<ProductSum> product_;
  Amount trips_;
  Border rows_;
  Border columns_;
  Border common_;
  std::map<ValueId, std::string> uniform_;
  std::vector<Store> gathered_;         ///< Those that are made a group of columns at a time.
  std::span<const Load> in_registers_;  ///< While a border is being staged.
};

}  // namespace

std::unique_ptr<GpuFrame> make_tile_frame(const Context& context, const Launch& launch,
                                          const Kernel& kernel, Reuse reuse, TileShape shape,
                                          const GpuPlace& place, Writer& out) {
  return std::make_unique<TileFrame>(context, launch, kernel, std::move(reuse), shape, place, out);
}

}  // namespace codegraph::detail
