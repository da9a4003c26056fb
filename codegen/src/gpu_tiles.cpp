#include "gpu_tiles.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace codegraph::detail {

Amount TileFrame::units() const {
  Amount tiles = tiles_along(rows_) * tiles_along(columns_);
  for (const Axis& layer : reuse_.layers) tiles *= layer.counter ? layer.extent : 1;
  return tiles;
}

std::string TileFrame::remark() const {
  return shape_.text() + (product_ ? ", on matrix units" : "");
}

int TileFrame::blocks_at_once() const {
  const int words =
      shape_.register_rows * shape_.register_columns * bytes_of(kernel(), reuse_.state()) / 4;
  return words > 64 || words < 32 ? 1 : std::max(512 / shape_.block(), 1);
}

void TileFrame::declare_shared_arrays() {
  for (const TileBorder* border : borders()) {
    for (const ValueId operand : border->side->operands) {
      out().line("{} {} {}[2][{}]{};", words().shared, type_of(operand), staged(operand),
                 shape_.depth,
                 border->side->axis ? fmt::format("[{}]", staged_pitch(border->length)) : "");
    }
  }
}

void TileFrame::print_threads() {
  find_place();
  start_threads();
  print(statements_for(kernel(), reuse_, reuse_.uniform));
  for (const ValueId value : reuse_.uniform) define(value, read(value).text);
  for (const ValueId value : reuse_.uniform) uniform_.emplace(value, read(value).text);
  if (!trips_.is_fixed() || trips_.fixed() >= shape_.depth) run_whole_steps();
  if (!trips_.is_multiple_of(shape_.depth)) run_last_trips();
  finish_threads();
}

void TileFrame::find_place() {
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
    out().line("const int row_lane = lane / {0} * {1} + lane / {2} % {1};", warp / of_a_warp * wide,
               warp / of_a_warp, of_a_warp);
  } else {
    out().line("const int column_lane = lane % {0}, row_lane = lane / {0};", wide);
  }
}

void TileFrame::skip_if_outside() {
  if (!context().target.has_barriers_in_branches) return;
  for (const Index& condition : kernel().conditions) {
    if (!std::ranges::all_of(condition.terms, &Amount::is_fixed, &Term::stride)) continue;
    out().open("");
    for (const TileBorder* border : {&rows_, &columns_}) {
      const std::optional<CounterId> axis = border->side->axis;
      if (!axis || condition.stride(*axis) == 0) continue;
      out().line("const {} {} = first_{} + {};", counter_type(), Context::counter(*axis),
                 border->name, condition.stride(*axis).fixed() > 0 ? border->length - 1 : 0);
    }
    leave_if(fmt::format("{} < 0", Context::sum(condition)));
    out().close();
  }
}

int TileFrame::group_of(const TileBorder& border) const {
  if (border.side->operands.empty()) return 1;
  std::size_t widest = 4;
  for (const ValueId operand : border.side->operands)
    widest = std::max(widest, size_of(kernel().values[operand].type));
  return std::gcd(border.in_registers, static_cast<int>(16 / widest));
}

std::string TileFrame::place_of(const TileBorder& border) const {
  const int group = group_of(border);
  if (group == 1) return fmt::format("{0} * {1} + {0}_lane", border.name, border.lanes());
  return fmt::format("{0} / {1} * {2} + {0}_lane * {1} + {0} % {1}", border.name, group,
                     group * border.lanes());
}

void TileFrame::declare_axis(const TileBorder& border, std::string_view place, int width) {
  if (!border.side->axis) return;
  std::string value = fmt::format("first_{} + {}", border.name, place);
  if (width > 0 && is_ragged(border))
    value = fmt::format("min({}, ({})({}))", value, counter_type(),
                        Context::number(extent_of(border) - width));
  out().line("const {} {} = {};", counter_type(), Context::counter(*border.side->axis), value);
}

void TileFrame::open_unrolled(std::string_view name, int count, int step) {
  out().line("#pragma unroll");
  out().open("for (int {0} = 0; {0} < {1}; {2})", name, count,
             step == 1 ? fmt::format("++{}", name) : fmt::format("{} += {}", name, step));
}

void TileFrame::bind_state() {
  for (const ValueId value : reuse_.state()) bind(value, state(value) + "[row][column]");
}

void TileFrame::start_threads() {
  const std::vector<ValueId> values = reuse_.state();
  const std::vector<ValueId> initial = reuse_.initial_state();
  for (const ValueId value : values)
    out().line("{} {}[{}][{}];", type_of(value), state(value), shape_.register_rows,
               shape_.register_columns);
  for_each_thread([&] {
    const Block statements = statements_for(kernel(), reuse_, initial);
    if (!statements.empty()) {
      for (const TileBorder* border : {&rows_, &columns_})
        declare_axis(*border, place_of(*border), 1);
    }
    print(statements);
    for (std::size_t at = 0; at < values.size(); ++at)
      out().line("{}[row][column] = {};", state(values[at]), read(initial[at]).text);
  });
}

void TileFrame::finish_threads() {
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

void TileFrame::enter_if_inside(const TileBorder& border) {
  declare_axis(border, place_of(border));
  if (!is_ragged(border)) return;
  out().line("if ({} >= {}) continue;", Context::counter(border.side->counter()),
             Context::number(extent_of(border)));
}

std::string TileFrame::result(const Store& store) const {
  return fmt::format("result{}",
                     std::ranges::find(gathered_, store.to, &Store::to) - gathered_.begin());
}

void TileFrame::store(const Store& store) {
  if (std::ranges::count(gathered_, store.to, &Store::to) == 0) {
    GpuFrame::store(store);
  } else {
    out().line("{}[member] = {};", result(store), read(store.value).text);
  }
}

void TileFrame::store_group(const Store& store, int group) {
  const std::string type = piece_type(kernel().values[store.value].type, group);
  out().open("");
  out().line("{} whole;", type);
  for (int member = 0; member < group; ++member)
    out().line("whole.{} = {}[{}];", "xyzw"[member], result(store), member);
  out().line("*({}{}*)&{} = whole;", words().global, type, element(store.to));
  out().close();
}

void TileFrame::run_whole_steps() {
  const std::string trips = Context::number(trips_);
  const auto fetch_all = [&](std::string_view first) {
    for (const TileBorder* border : borders()) fetch(*border, first);
  };
  for (const TileBorder* border : borders()) {
    for (const Load& load : border->fetched)
      out().line("{} {}[{}][{}];", type_of(load.result), fetched(load),
                 pieces_of(*border, border->width), border->width);
  }
  if (!trips_.is_fixed()) out().open("if ({} <= {})", shape_.depth, trips);
  fetch_all("0");
  if (!trips_.is_fixed()) out().close();
  out().open("for ({0} first = 0; first + {1} <= {2}; first += {1})", counter_type(), shape_.depth,
             trips);
  out().line("const int half_in_use = first / {} & 1;", shape_.depth);
  for (const TileBorder* border : borders()) stage(*border, true);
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

void TileFrame::run_last_trips() {
  const Amount steps = quotient(trips_, shape_.depth);
  out().open("");
  out().line("const {} first = {};", counter_type(), Context::number(steps * shape_.depth));
  out().line("const int half_in_use = first / {} & 1, left = {} - first;", shape_.depth,
             Context::number(trips_));
  for (const TileBorder* border : borders()) stage(*border, false);
  out().line("{}", words().barrier);
  out().line("#pragma unroll 1");
  run_trips("left");
  out().close();
}

void TileFrame::run_trips(std::string_view count) {
  out().open("for (int step = 0; step < {}; ++step)", count);
  for (const TileBorder* border : borders()) {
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

void TileFrame::run_trips_on_units(const ProductSum& product) {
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

void TileFrame::take_operand(const TileBorder& border, ValueId operand) {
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

std::unique_ptr<GpuFrame> make_tile_frame(const Context& context, const Launch& launch,
                                          const Kernel& kernel, Reuse reuse, TileShape shape,
                                          const GpuPlace& place, Writer& out) {
  return std::make_unique<TileFrame>(context, launch, kernel, std::move(reuse), shape, place, out);
}

}  // namespace codegraph::detail
