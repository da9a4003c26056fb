// The frame in which a core runs a tile of threads. It packs a few trips' operands where its cache
// will keep them, and passes over them with a panel of threads in its registers.
#include <algorithm>

#include "cpu_frame.hpp"
#include "cpu_prefetch.hpp"
#include "frames.hpp"
#include "tile_shapes.hpp"

namespace codegraph::detail {
namespace {

constexpr std::string_view tile_runner = R"(
// Covers `count` places, up to a panel's, with `visit(lanes, at)`: as a whole panel, or one by one.
template <int Panel, class Visit>
INLINE void for_lanes(i64 count, Visit visit) {
  if (count >= Panel) return visit(std::integral_constant<int, Panel>(), 0);
#pragma GCC unroll 1
  for (int at = 0; at < count; ++at) visit(std::integral_constant<int, 1>(), at);
}

// The threads of one layer from `top` and `left` up to `bottom` and `right`. Where a panel is not
// full, its other places compute on zeros.
template <class Kernel>
struct Tile {
  static constexpr int high = Kernel::panel_rows, wide = Kernel::panel_columns;
  const Kernel kernel;
  typename Kernel::Scratch& scratch;
  i64 layer, top, bottom, left, right;

  i64 panels() const { return (right - left + wide - 1) / wide; }

  void run() const {
    const i64 trips = kernel.trips();
    for (i64 first = 0; first == 0 || first < trips; first += Kernel::depth) {
      const i64 steps = trips - first < Kernel::depth ? trips - first : i64(Kernel::depth);
      pack_columns(first, steps);
      for (i64 row = top; row < bottom; row += high) {
        const int rows = bottom - row < high ? bottom - row : high;
        if (kernel.lies_outside(layer, row, rows, left, right - left)) continue;
        pack_rows(row, rows, first, steps);
        // If one step is all, a panel's state need not outlive it.
        auto* states = scratch.states + (trips > Kernel::depth ? (row - top) * panels() : 0);
        for (i64 panel = 0; panel < panels(); ++panel, states += high) {
          const i64 column = left + panel * wide;
          if (kernel.lies_outside(layer, row, rows, column, wide)) continue;
          foresee_rows(row + high, first + steps * panel / panels(), first + steps * (panel + 1) / panels());
          if (first == 0) start(states, row, rows, column);
          kernel.advance(layer, states, scratch.rows, scratch.columns[panel], steps);
          if (first + steps == trips) finish(states, row, rows, column);
        }
      }
    }
  }

  void pack_columns(i64 first, i64 steps) const {
    const auto pack = [&](i64 panel, i64 step) __attribute__((always_inline)) {
      const i64 column = left + panel * wide;
      auto& to = scratch.columns[panel][step];
      if (right - column < wide) to = {};
      for_lanes<wide>(right - column, [&](auto lanes, int at) __attribute__((always_inline)) {
        kernel.template pack_columns<lanes>(layer, column + at, first + step, to, at);
      });
    };
    const i64 outer = Kernel::columns_run_along_trips ? panels() : steps;
    const i64 inner = Kernel::columns_run_along_trips ? steps : panels();
    for (i64 a = 0; a < outer; ++a) {
      for (i64 b = 0; b < inner; ++b) Kernel::columns_run_along_trips ? pack(a, b) : pack(b, a);
    }
  }

  void pack_rows(i64 row, int rows, i64 first, i64 steps) const {
    for (i64 step = 0; step < steps; ++step) {
      if (rows == high) {
#pragma GCC unroll 16
        for (int at = 0; at < high; ++at) kernel.pack_row(layer, row + at, first + step, scratch.rows[step], at);
      } else {
        scratch.rows[step] = {};
        for (int at = 0; at < rows; ++at) kernel.pack_row(layer, row + at, first + step, scratch.rows[step], at);
      }
    }
  }

  // Packing has nothing to do while it waits for memory, so each panel asks for a share of what the
  // next rows will pack.
  void foresee_rows(i64 row, i64 first, i64 last) const {
    constexpr int trips_apart = Kernel::rows_run_along_trips ? 8 : 1;
    constexpr int rows_apart = Kernel::rows_run_along_trips || high == 1 ? 1 : high - 1;
    for (i64 trip = first; trip < last; trip += trips_apart) {
      for (int at = 0; at < high; at += rows_apart) kernel.foresee_row(layer, row + at, trip);
    }
  }

  void start(typename Kernel::State* states, i64 row, int rows, i64 column) const {
    for (int down = 0; down < high; ++down) {
      if (down >= rows || right - column < wide) states[down] = {};
      if (down >= rows) continue;
      for_lanes<wide>(right - column, [&](auto lanes, int at) __attribute__((always_inline)) {
        kernel.template start<lanes>(layer, row + down, column + at, states[down], at);
      });
    }
  }

  void finish(const typename Kernel::State* states, i64 row, int rows, i64 column) const {
    const int count = right - column < wide ? right - column : wide;
    for (int down = 0; down < rows; ++down) {
      if (count == wide && kernel.template finish<wide>(layer, row + down, column, states[down], 0)) continue;
#pragma GCC unroll 1
      for (int at = 0; at < count; ++at) kernel.template finish<1>(layer, row + down, column + at, states[down], at);
    }
  }
};

// Cuts the grids into tiles as large as may be, and then into as many as the helpers can share
// evenly, and runs this one's.
template <class Kernel>
OPAQUE void run_tiles(const Kernel& kernel, int rank, int helpers, void* scratch) {
  constexpr int high = Kernel::panel_rows, wide = Kernel::panel_columns;
  const auto pieces = [](i64 whole, i64 piece) { return (whole + piece - 1) / piece; };
  const i64 panels_down = pieces(kernel.rows(), high), panels_across = pieces(kernel.extent(), wide);
  i64 down = pieces(panels_down, Kernel::tile_rows / high), across = pieces(panels_across, Kernel::tile_columns / wide);
  const auto tiles = [&] { return kernel.layers() * down * across; };
  while (helpers > 1 && tiles() < (Kernel::is_ragged ? 8 : 6) * helpers && (Kernel::is_ragged || tiles() % helpers != 0)) {
    if (down < panels_down && (3 * kernel.rows() * across > kernel.extent() * down || across == panels_across)) ++down;
    else if (across < panels_across) ++across;
    else break;
  }
  for (i64 tile = rank; tile < tiles(); tile += helpers) {
    const i64 y = tile / across % down, x = tile % across;
    const i64 bottom = panels_down * (y + 1) / down * high, right = panels_across * (x + 1) / across * wide;
    Tile<Kernel>{kernel, *static_cast<typename Kernel::Scratch*>(scratch), tile / across / down,
                 panels_down * y / down * high, bottom < kernel.rows() ? bottom : kernel.rows(),
                 panels_across * x / across * wide, right < kernel.extent() ? right : kernel.extent()}.run();
  }
}
)";

Schedule schedule_for(const Context& context, const Kernel& kernel, const Reuse& reuse) {
  Schedule schedule{.axes = reuse.layers};
  for (const CounterId axis : {reuse.rows.counter(), reuse.columns.counter()})
    schedule.axes.push_back({axis, kernel.extents[axis]});
  find_varying(context, kernel, schedule);
  return schedule;
}

class CpuTileFrame : public CpuFrame {
 public:
  CpuTileFrame(const Context& context, const Launch& launch, const Kernel& kernel,
               const Reuse& reuse, Writer& out)
      : CpuFrame(context, launch, kernel, schedule_for(context, kernel, reuse), {.has_lanes = true},
                 out),
        reuse_(reuse),
        shape_(shape_for_cpu(context, kernel, reuse)),
        row_(schedule().axes.end()[-2]),
        column_(schedule().axes.back()),
        trip_(Context::counter(reuse.loop->counter)),
        of_rows_(reuse.rows.operands) {
    of_rows_.insert(of_rows_.end(), reuse.common.operands.begin(), reuse.common.operands.end());
  }

  std::string remark() const override { return shape_.text(); }

  std::size_t scratch_bytes() const override {
    const auto padded = [&](std::span<const ValueId> values, std::size_t count) {
      return count * static_cast<std::size_t>(bytes_of(kernel(), values)) + 8 * (values.size() + 1);
    };
    const auto wide = static_cast<std::size_t>(shape_.register_columns);
    return padded(reuse_.state(), wide) * shape_.rows * panels() +
           (padded(reuse_.columns.operands, wide) * panels() +
            padded(of_rows_, shape_.register_rows)) *
               shape_.depth +
           256;
  }

  void print_type(std::string_view name) override {
    open_type(name);
    out().line("static constexpr bool is_tiled = true, is_ragged = {};", !kernel().is_box());
    out().line("static constexpr bool rows_run_along_trips = {}, columns_run_along_trips = {};",
               runs_along_trips(context(), kernel(), reuse_, reuse_.rows),
               runs_along_trips(context(), kernel(), reuse_, reuse_.columns));
    out().line("static constexpr int tile_rows = {}, tile_columns = {}, depth = {};", shape_.rows,
               shape_.columns, shape_.depth);
    out().line("static constexpr int panel_rows = {}, panel_columns = {};", shape_.register_rows,
               shape_.register_columns);
    print_product("layers", reuse_.layers);
    print_product("rows", {&row_, 1});
    print_product("extent", {&column_, 1});
    out().line("i64 trips() const {{ return {}; }}", trips_of(*reuse_.loop));
    out().line(
        "double cost() const {{ return {:.0f}.0 * trips() * layers() * rows() * extent(); }}",
        cost_of(kernel(), reuse_.core));
    print_scratch();
    print_outside();
    print_start();
    print_packing();
    print_foresight();
    print_advance();
    print_finish();
    out().close(";");
  }

 private:
  std::size_t panels() const {
    return static_cast<std::size_t>(shape_.columns / shape_.register_columns);
  }
  static std::string field(ValueId value) { return fmt::format("of{}", index_of(value)); }
  std::string vector_of(ValueId value) const {
    return type_name(kernel().values[value].type, true);
  }

  void print_scratch() {
    const auto print_struct = [&](std::string_view name, std::span<const ValueId> values,
                                  std::string_view length) {
      std::string fields;
      for (const ValueId value : values)
        fields += fmt::format(" {} {}[{}];", value_type(kernel().values[value].type), field(value),
                              length);
      out().line("struct {} {{{} }};", name, fields);
    };
    out().blank();
    print_struct("State", reuse_.state(), "panel_columns");
    print_struct("OfRows", of_rows_, "panel_rows");
    print_struct("OfColumns", reuse_.columns.operands, "panel_columns");
    out().open("struct Scratch");
    out().line("alignas(64) State states[{}];", shape_.rows * panels());
    out().line("alignas(64) OfColumns columns[{}][depth];", panels());
    out().line("alignas(64) OfRows rows[depth];");
    out().close(";");
    out().line("static_assert(sizeof(Scratch) <= {}, \"the host gives no more\");",
               scratch_bytes());
  }

  /// Opens a member function that takes a layer and then `parameters`.
  void open_member(std::string_view heading, std::string_view parameters, bool has_lanes) {
    out().blank();
    if (has_lanes) out().line("template <int N>");
    out().open("{}([[maybe_unused]] i64 layer, {}) const", heading, parameters);
    if (has_lanes) print_vector_types(reuse_.held);
    declare_axes(reuse_.layers, "layer");
  }

  /// A block has no threads if a condition fails even at the corner where it does best.
  void print_outside() {
    open_member("INLINE bool lies_outside",
                fmt::format("i64 {}, i64 rows, i64 {}, i64 columns", row_.name(), column_.name()),
                false);
    for (const Index& condition : kernel().conditions) {
      const Amount down = larger(condition.stride(reuse_.rows.counter()), 0);
      const Amount across = larger(condition.stride(reuse_.columns.counter()), 0);
      out().line("if ({} + {} * (rows - 1) + {} * (columns - 1) < 0) return true;",
                 Context::sum(condition), Context::number(down), Context::number(across));
    }
    out().line("return false;");
    out().close();
  }

  void print_start() {
    open_member("INLINE void start",
                fmt::format("i64 {}, i64 {}, State& to, int at", row_.name(), column_.name()),
                true);
    const std::vector<ValueId> state = reuse_.state();
    const std::vector<ValueId> initial = reuse_.initial_state();
    print(statements_for(kernel(), reuse_, initial));
    for (std::size_t at = 0; at < state.size(); ++at)
      out().line("store(&to.{}[at], {});", field(state[at]), read(initial[at], true).text);
    out().close();
  }

  void print_packing() {
    open_member("INLINE void pack_row",
                fmt::format("i64 {}, i64 {}, OfRows& to, int at", row_.name(), trip_), false);
    print(statements_for(kernel(), reuse_, of_rows_));
    for (const ValueId operand : of_rows_)
      out().line("to.{}[at] = {};", field(operand), read(operand).text);
    out().close();

    open_member("INLINE void pack_columns",
                fmt::format("i64 {}, i64 {}, OfColumns& to, int at", column_.name(), trip_), true);
    print(statements_for(kernel(), reuse_, reuse_.columns.operands));
    for (const ValueId operand : reuse_.columns.operands)
      out().line("store(&to.{}[at], {});", field(operand), read(operand, true).text);
    out().close();
  }

  void print_foresight() {
    open_member("INLINE void foresee_row",
                fmt::format("[[maybe_unused]] i64 {}, [[maybe_unused]] i64 {}", row_.name(), trip_),
                false);
    for (const Access& access : wanted_by_packing(context(), kernel(), reuse_))
      out().line("prefetch_lanes<1>({}, {});", context().name(access.buffer),
                 context().position(access));
    out().close();
  }

  template <class Body>
  void for_each_row(Body body) {
    out().line("#pragma GCC unroll {}", shape_.register_rows);
    out().open("for (int row = 0; row < panel_rows; ++row)");
    body();
    out().close();
  }

  void print_advance() {
    open_member("OPAQUE void advance",
                "State* states, const OfRows* rows, const OfColumns* columns, i64 steps", false);
    out().line("constexpr int N = panel_columns;");
    print_vector_types(reuse_.held);
    print(statements_for(kernel(), reuse_, reuse_.uniform));
    const std::vector<ValueId> state = reuse_.state();
    for (const ValueId value : state)
      out().line("{} {}[panel_rows];", vector_of(value), field(value));
    for_each_row([&] {
      for (const ValueId value : state)
        out().line("{0}[row] = load<{1}>(states[row].{0});", field(value), vector_of(value));
    });

    out().open("for (i64 step = 0; step < steps; ++step)");
    // The next panel's state arrives a little at each step, and the columns a few steps early.
    out().line(
        "prefetch_lanes<1>((const char*)(states + panel_rows), "
        "step * (sizeof(State) * panel_rows / depth + 1));");
    out().line("prefetch_lanes<1, 1>(columns, step + 8);");
    for (const ValueId operand : reuse_.columns.operands)
      define(operand,
             fmt::format("load<{}>(columns[step].{})", vector_of(operand), field(operand)));
    for_each_row([&] {
      for (const ValueId operand : of_rows_)
        define(operand, fmt::format("rows[step].{}[row]", field(operand)));
      for (const ValueId value : state) {
        // What a whole row holds is a number to the emitter.
        bind(value, fmt::format("{}[row]{}", field(value), varies(value) ? "" : "[0]"));
      }
      print(reuse_.core);
      advance(*reuse_.loop);
    });
    out().close();

    for_each_row([&] {
      for (const Carried& carried : reuse_.loop->carried)
        out().line("store(states[row].{0}, {0}[row]);", field(carried.variable));
    });
    out().close();
  }

  void print_finish() {
    open_member(
        "INLINE bool finish",
        fmt::format("i64 {}, i64 {}, const State& from, int at", row_.name(), column_.name()),
        true);
    check_conditions();
    for (const Carried& carried : reuse_.loop->carried)
      define(carried.variable, fmt::format("load<{}>(&from.{}[at])", vector_of(carried.variable),
                                           field(carried.variable)));
    print(statements_after(kernel(), reuse_));
    out().line("return true;");
    out().close();
  }

  Reuse reuse_;
  TileShape shape_;
  Axis row_;
  Axis column_;
  std::string trip_;
  std::vector<ValueId> of_rows_;  ///< With those that are common to all.
};

}  // namespace

std::unique_ptr<CpuFrame> make_tile_frame(const Context& context, const Launch& launch,
                                          const Kernel& kernel, const Reuse& reuse, Writer& out) {
  return std::make_unique<CpuTileFrame>(context, launch, kernel, reuse, out);
}

std::string_view cpu_tile_runner() { return tile_runner; }

}  // namespace codegraph::detail
