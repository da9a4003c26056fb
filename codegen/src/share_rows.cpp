#include "share_rows.hpp"

#include <algorithm>
#include <bit>
#include <deque>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/rounding.hpp>

#include "teams.hpp"

namespace codegraph::detail {
namespace {

/// A kernel of one axis, whose threads each have one loop that only totals.
struct Totals {
  const Kernel& kernel;
  std::size_t statement;
  Accumulation accumulation;

  const Loop& loop() const { return std::get<Loop>(kernel.body[statement].kind); }
  CounterId axis() const { return kernel.axes.front(); }
  std::int64_t trips() const { return kernel.extent(loop().counter); }
};

std::optional<Totals> find_totals(const Context& context, const Step& step) {
  const auto* id = std::get_if<StageId>(&step.kind);
  if (id == nullptr || context.program.stages[*id].kernels.size() != 1) return std::nullopt;
  const Kernel& kernel = context.program.stages[*id].kernels.front();
  const auto is_loop = [](const Statement& one) { return one.as<Loop>() != nullptr; };
  if (kernel.axes.size() != 1 || !kernel.is_box() || kernel.turn || !kernel.per_instance ||
      is_guarded(kernel) || std::ranges::count_if(kernel.body, is_loop) != 1)
    return std::nullopt;
  const auto found = std::ranges::find_if(kernel.body, is_loop);
  const Loop& loop = std::get<Loop>(found->kind);
  if (loop.varying || contains<Loop>(kernel, loop.body) ||
      contains<Store>(kernel, {kernel.body.begin(), found + 1}) ||
      !can_total_apart(context, kernel, loop))
    return std::nullopt;
  return Totals{kernel, static_cast<std::size_t>(found - kernel.body.begin()),
                find_accumulation(kernel, loop).value_or(Accumulation())};
}

/// Copies the kernel along the rows, with a trip of its loop for each lane.
class RowCopy : public Rewriter {
 public:
  RowCopy(const Kernel& along_rows, KernelBuilder& into, std::int64_t lanes)
      : Rewriter(along_rows, into), lanes_(lanes) {}

  std::map<Access, ValueId> stored;

 private:
  void copy_loop(const Loop& loop) override {
    const std::int64_t trips = source().extent(loop.counter);
    std::vector<ValueId> carried = initial_values(loop);
    const auto run = [&](std::int64_t first, std::int64_t lanes, std::int64_t each) {
      Index trip = along(builder().begin_loop(lanes, carried));
      for (trip.offset = first; each-- > 0; trip.offset += lanes) {
        bind(loop.counter, trip);
        copy_trip(loop, carried);
      }
      builder().end_loop(carried);
    };
    run(0, lanes_, trips / lanes_);
    if (const std::int64_t left = trips % lanes_; left > 0) run(trips - left, left, 1);
    bind(loop, carried);
  }

  void store(Access to, ValueId value) override {
    to.index.normalize();
    stored[to] = value;
    Rewriter::store(std::move(to), value);
  }

  std::int64_t lanes_;
};

/// Copies the kernel down one column, which takes what the row has just stored as it is.
class ColumnCopy : public Rewriter {
 public:
  ColumnCopy(const Kernel& down_columns, KernelBuilder& into, const RowCopy& row)
      : Rewriter(down_columns, into), row_(row) {}

 private:
  ValueId load(const Load& original, Access from) override {
    from.index.normalize();
    const auto found = row_.stored.find(from);
    return found != row_.stored.end() ? found->second : Rewriter::load(original, std::move(from));
  }

  const RowCopy& row_;
};

/// `shares` has a thread for each share of the rows and each column.
Kernel join_totals(const Totals& rows, const Totals& shares, std::int64_t lanes) {
  const std::int64_t columns = rows.trips();
  const std::span<const Statement> body = shares.kernel.body;
  KernelBuilder builder(shares.kernel);
  const Index share = along(builder.add_axis(shares.kernel.extents[shares.axis()]));
  Index column = along(builder.add_axis(lanes));
  RowCopy row(rows.kernel, builder, lanes);
  std::deque<ColumnCopy> copies;
  std::vector<ValueId> carried;
  for (std::int64_t first = 0; first < columns; first += lanes) {
    // The last may take some columns again, and stores the same totals for them.
    column.offset = std::min(first, columns - lanes);
    ColumnCopy& copy = copies.emplace_back(shares.kernel, builder, row);
    copy.bind(shares.axis(), share);
    copy.bind(shares.kernel.axes.back(), column);
    copy.copy(body.first(shares.statement));
    std::ranges::copy(copy.initial_values(shares.loop()), std::back_inserter(carried));
  }
  const auto totals_of = [&, each = shares.loop().carried.size()](std::size_t copy) {
    return std::span(carried).subspan(copy * each, each);
  };

  const Index trip = along(builder.begin_loop(shares.trips(), carried));
  Index number = trip;
  number.add(share, shares.trips());
  row.bind(rows.axis(), number);
  row.copy(rows.kernel.body);
  for (std::size_t at = 0; at < copies.size(); ++at) {
    copies[at].bind(shares.loop().counter, trip);
    copies[at].copy_trip(shares.loop(), totals_of(at));
  }
  builder.end_loop(carried);
  for (std::size_t at = 0; at < copies.size(); ++at) {
    copies[at].bind(shares.loop(), totals_of(at));
    copies[at].copy(body.subspan(shares.statement + 1));
  }
  return std::move(builder).finish();
}

Kernel rows_from(const Totals& rows, std::int64_t first) {
  KernelBuilder builder(rows.kernel);
  Rewriter rewriter(rows.kernel, builder);
  Index row{first};
  if (first == rows.kernel.threads()) return std::move(builder).finish();
  row.add(along(builder.add_axis(rows.kernel.threads() - first)));
  rewriter.bind(rows.axis(), row);
  rewriter.copy(rows.kernel.body);
  return std::move(builder).finish();
}

/// Whether two accesses reach the same element at each row and column.
bool are_alike(const Totals& rows, const Access& a, const Totals& columns, const Access& b) {
  return a.buffer == b.buffer && !a.index.indirect && !b.index.indirect &&
         a.index.offset == b.index.offset &&
         a.index.stride(rows.axis()) == b.index.stride(columns.loop().counter) &&
         a.index.stride(rows.loop().counter) == b.index.stride(columns.axis());
}

/// Whether a row's results go only to its own trip of the columns, and change nothing that is read.
bool are_rows_apart(const ProgramData& program, const Totals& rows, const Totals& columns) {
  const auto may_meet = [&](const Access& store, const Access& load) {
    const auto [first, last] = affine_range(rows.kernel, store.index);
    const auto [least, greatest] = affine_range(columns.kernel, load.index);
    return store.buffer == load.buffer &&
           (load.index.indirect ||
            !(is_at_most(last + 1, least) || is_at_most(greatest + 1, first)));
  };
  return !contains<Store>(rows.kernel, rows.kernel.body, [&](const Store& store) {
    const Buffer& buffer = program.buffers[store.to.buffer];
    return store.to.index.indirect ||
           (buffer.storage == Storage::argument && buffer.role == Role::inout) ||
           contains<Load>(columns.kernel, columns.kernel.body, [&](const Load& load) {
             return may_meet(store.to, load.from) && !are_alike(rows, store.to, columns, load.from);
           });
  });
}

/// The bytes of a column that a lane holds; or 0 if the two read no matrix in common.
std::int64_t bytes_of_a_column(const Totals& rows, const Totals& columns) {
  std::size_t bytes = 0;
  bool is_shared = false;
  for (const Statement& statement : rows.loop().body) {
    const auto* load = statement.as<Load>();
    if (load == nullptr) continue;
    bytes += size_of(rows.kernel.values[load->result].type);
    is_shared =
        is_shared || contains<Load>(columns.kernel, columns.loop().body, [&](const Load& other) {
          const Index& index = other.from.index;
          return are_alike(rows, load->from, columns, other.from) &&
                 index.stride(columns.axis()) == 1;
        });
  }
  for (const Combiner& combiner : columns.accumulation.combiners) bytes += size_of(combiner.type());
  return is_shared ? static_cast<std::int64_t>(bytes) : 0;
}

/// The stages that take the place of the two; or none.
std::vector<Stage> share_rows(ProgramData& program, const Context& context, const Totals& rows,
                              const Totals& columns) {
  constexpr std::int64_t register_bytes = std::int64_t{192} << 10U;   // Three quarters of them.
  constexpr std::int64_t beyond_the_cache = std::int64_t{16} << 20U;  // Elements.
  const std::int64_t height = columns.trips();
  const std::int64_t width = rows.trips();
  const bool is_forced = context.settings.tiles.tiling == Tiling::always;
  const std::int64_t held = width * bytes_of_a_column(rows, columns);
  if (height != rows.kernel.threads() || width != columns.kernel.threads() || held == 0 ||
      held > register_bytes || width < (is_forced ? usual_block : 8 * usual_block) ||
      (!is_forced && height * width < beyond_the_cache) || !are_rows_apart(program, rows, columns))
    return {};
  const std::int64_t blocks =
      context.target.multiprocessors * std::min<std::int64_t>(register_bytes / held, 8);
  const std::int64_t pieces = height / pieces_in(height, std::min(blocks, height / 8 + 1));
  const auto lanes = static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(held / 384, usual_block))));
  const double cost =
      cost_of(rows.kernel, rows.loop().body) + cost_of(columns.kernel, columns.loop().body);
  const std::int64_t columns_of_a_lane = width / lanes;
  if (pieces < 2 || columns_of_a_lane == 0 ||
      cost * static_cast<double>(columns_of_a_lane) > context.target.most_unrolled)
    return {};

  std::vector<Kernel> split =
      split_loop(program, columns.kernel, columns.statement, columns.accumulation, {pieces});
  const auto loop = std::ranges::find_if(split[0].body, &Statement::as<Loop>);
  const Totals shares{split[0], static_cast<std::size_t>(loop - split[0].body.begin()), {}};
  Kernel joined = join_totals(rows, shares, lanes);
  if (find_loops_of_a_block(context, joined).empty()) return {};
  return {
      {{std::move(joined)}}, {{rows_from(rows, pieces * shares.trips())}}, {{std::move(split[1])}}};
}

}  // namespace

void share_rows(ProgramData& program, const Target& target, const Settings& settings,
                const CallShape& shape) {
  if (!can_span_rows(target, settings, shape) || program.open_sizes > 0 || has_guards(program))
    return;
  const Context context(program, target, settings, shape);
  IdVector<StageId, Stage> stages = program.stages;
  Steps steps;
  for (auto step = program.steps.begin(); step != program.steps.end(); ++step) {
    const std::optional<Totals> rows = find_totals(context, *step);
    const std::optional<Totals> columns =
        rows && step + 1 != program.steps.end() ? find_totals(context, step[1]) : std::nullopt;
    std::vector<Stage> joined;
    if (rows && columns) joined = share_rows(program, context, *rows, *columns);
    if (joined.empty()) {
      steps.push_back(*step);
      continue;
    }
    for (Stage& stage : joined) steps.push_back({stages.add(std::move(stage))});
    ++step;
  }
  if (stages.size() == program.stages.size()) return;
  set_stages(program, std::move(stages), steps);
  verify(program);
}

}  // namespace codegraph::detail
