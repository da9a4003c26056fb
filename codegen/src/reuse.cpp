#include "reuse.hpp"

#include <algorithm>
#include <set>

namespace codegraph::detail {
namespace {

using Values = std::set<ValueId>;

/// What a statement, with all that is nested in it, defines and what it reads from outside.
struct Flow {
  Values defined;
  Values read;

  Flow(const Kernel& kernel, std::span<const Statement> statements) {
    for_each_statement(kernel, statements, [&](const Statement& one, std::int64_t) {
      for (const ValueId use : uses_of(one)) read.insert(use);
      if (const auto* compute = one.as<Compute>()) defined.insert(compute->result);
      if (const auto* load = one.as<Load>()) defined.insert(load->result);
      if (const auto* loop = one.as<Loop>()) {
        for (const Carried& carried : loop->carried) defined.insert(carried.variable);
      }
    });
    std::erase_if(
        read, [&](ValueId use) { return defined.contains(use) || kernel.values[use].constant; });
  }
};

/// The statements, in order, that the stores among them and the `wanted` values need.
Block slice(const Kernel& kernel, const Block& statements, Values wanted, bool with_stores) {
  Block kept;
  for (const Statement& statement : statements | std::views::reverse) {
    const Flow flow(kernel, {&statement, 1});
    const bool is_needed =
        (with_stores && contains<Store>(kernel, {&statement, 1})) ||
        std::ranges::any_of(flow.defined, [&](ValueId one) { return wanted.contains(one); });
    if (!is_needed) continue;
    wanted.insert(flow.read.begin(), flow.read.end());
    kept.push_back(statement);
  }
  std::ranges::reverse(kept);
  return kept;
}

/// Which of a grid's axes each value depends on. Any loop's variables are taken to depend on both.
class Dependence {
 public:
  static constexpr unsigned on_rows = 1;
  static constexpr unsigned on_columns = 2;
  static constexpr unsigned on_both = on_rows | on_columns;

  Dependence(const Kernel& kernel, const Reuse& reuse)
      : kernel_(kernel), reuse_(reuse), of_(kernel.values.size(), 0) {
    for (const Statement& statement : kernel.body) {
      if (statement.as<Loop>() != reuse.loop) {
        add(statement);
        continue;
      }
      for (const Carried& carried : reuse.loop->carried) of_[carried.variable] = on_both;
      for (const Statement& inner : reuse.loop->body) add(inner);
      return;
    }
  }

  unsigned of(ValueId value) const { return of_[value]; }

 private:
  /// Whether it chooses what a variable of the loop becomes.
  bool decides(ValueId value) const {
    return contains<Compute>(kernel_, reuse_.loop->body, [&](const Compute& compute) {
      return compute.operation.op() == Op::select && compute.slots[0] == value &&
             std::ranges::count(reuse_.loop->carried, compute.result, &Carried::next) > 0;
    });
  }

  void add(const Statement& statement) {
    const Flow flow(kernel_, {&statement, 1});
    unsigned axes = statement.as<Loop>() != nullptr ? on_both : 0;
    for (const ValueId use : flow.read) axes |= of_[use];
    const auto add_index = [&](const Index& index) {
      if (reuse_.rows.axis && index.stride(*reuse_.rows.axis) != 0) axes |= on_rows;
      if (reuse_.columns.axis && index.stride(*reuse_.columns.axis) != 0)
        axes |= reuse_.rows.axis ? on_columns : on_both;
    };
    for_each_access(kernel_, {&statement, 1},
                    [&](const Access& access, bool, std::int64_t) { add_index(access.index); });
    // A truth value has no form in a tile's memory, so each thread works out its own.
    for (const ValueId value : flow.defined) of_[value] = decides(value) ? on_both : axes;
  }

  const Kernel& kernel_;
  const Reuse& reuse_;
  IdVector<ValueId, unsigned> of_;
};

/// The one loop that is nearly all of a thread, if tiles can run it.
const Loop* find_main_loop(const Kernel& kernel) {
  if (is_guarded(kernel) || kernel.width || has_varying_loops(kernel) ||
      has_open_ended_loops(kernel) || computes(kernel, Op::instance))
    return nullptr;
  const Loop* main = nullptr;
  for (const Statement& statement : kernel.body) {
    const auto* loop = statement.as<Loop>();
    if (loop == nullptr || !loop->is_counted()) continue;
    if (main != nullptr) return nullptr;
    main = loop;
  }
  return main == nullptr || main->carried.empty() || contains<Store>(kernel, main->body) ? nullptr
                                                                                         : main;
}

/// Sorts a trip's statements and operands. Returns false if its core would need memory.
bool divide_trip(const Kernel& kernel, Reuse& reuse) {
  const Dependence dependence(kernel, reuse);
  for (const Statement& statement : reuse.loop->body) {
    const Values defined = Flow(kernel, {&statement, 1}).defined;
    if (!defined.empty() && dependence.of(*defined.begin()) == Dependence::on_both)
      reuse.core.push_back(statement);
  }
  if (contains<Load>(kernel, reuse.core)) return false;

  Flow core(kernel, reuse.core);
  for (const Carried& carried : reuse.loop->carried) {
    if (!core.defined.contains(carried.next) && !kernel.values[carried.next].constant)
      core.read.insert(carried.next);
  }
  for (const Carried& carried : reuse.loop->carried) core.read.erase(carried.variable);
  const Values of_trip = Flow(kernel, reuse.loop->body).defined;
  const std::array sides{&reuse.common, &reuse.rows, &reuse.columns};
  for (const ValueId value : core.read) {
    if (of_trip.contains(value)) {
      sides[dependence.of(value)]->operands.push_back(value);
    } else {
      (dependence.of(value) == 0 ? reuse.uniform : reuse.held).push_back(value);
    }
  }
  return true;
}

/// Registers and shared memory hold only so much, and truth values take neither form.
bool is_practical(const Kernel& kernel, const Reuse& reuse) {
  constexpr int most_bytes = 128;
  constexpr std::size_t most_statements = 400;
  std::vector<ValueId> operands;
  for (const Reuse::Side* side : {&reuse.rows, &reuse.columns, &reuse.common})
    std::ranges::copy(side->operands, std::back_inserter(operands));
  const auto fits = [&](std::span<const ValueId> values) {
    return !values.empty() && bytes_of(kernel, values) <= most_bytes &&
           std::ranges::none_of(
               values, [&](ValueId one) { return kernel.values[one].type == Type::boolean; });
  };
  const bool has_two_sides = !reuse.rows.operands.empty() && !reuse.columns.operands.empty();
  return has_two_sides == reuse.rows.axis.has_value() && fits(operands) && fits(reuse.state()) &&
         count_statements(kernel) <= most_statements;
}

bool is_large_enough(const Context& context, const Kernel& kernel, const Reuse& reuse) {
  if (context.settings.tiles.tiling == Tiling::always) return true;
  const std::int64_t trips = kernel.extent(reuse.loop->counter);
  const std::int64_t columns = kernel.extent(reuse.columns.counter());
  if (!reuse.rows.axis) return trips >= 256 && columns >= 2048;
  const std::int64_t rows = kernel.extent(*reuse.rows.axis);
  const std::int64_t fewest_threads = context.target.language == Language::cpp ? 2048 : 32'768;
  const bool is_many = kernel.threads() >= fewest_threads ||
                       (trips >= 1024 && rows * columns >= 256) ||
                       (context.spans_batch(kernel) && rows * columns >= 4096);
  return trips >= 8 && rows >= 4 && columns >= 16 && is_many;
}

/// More is better: a full tile, and then lanes that store adjacent elements.
double merit_of(const Kernel& kernel, const Reuse& reuse) {
  const auto fill = [&](const Reuse::Side& side, double length) {
    return std::min(static_cast<double>(extent_of(kernel, side)), length);
  };
  const bool is_adjacent = contains<Store>(kernel, kernel.body, [&](const Store& store) {
    return store.to.index.stride(reuse.columns.counter()) == 1;
  });
  return fill(reuse.rows, 16) * fill(reuse.columns, 64) * (is_adjacent ? 1.5 : 1);
}

}  // namespace

std::vector<ValueId> Reuse::state() const {
  std::vector<ValueId> values;
  values.reserve(loop->carried.size() + held.size());
  for (const Carried& carried : loop->carried) values.push_back(carried.variable);
  values.insert(values.end(), held.begin(), held.end());
  return values;
}

std::vector<ValueId> Reuse::initial_state() const {
  std::vector<ValueId> values = state();
  std::ranges::transform(loop->carried, values.begin(), &Carried::initial);
  return values;
}

std::optional<Reuse> find_reuse(const Context& context, const Kernel& kernel) {
  if (context.settings.tiles.tiling == Tiling::never || context.settings.packs_inputs)
    return std::nullopt;
  const Loop* loop = find_main_loop(kernel);
  // A tile computes all its threads, even those that a condition leaves out.
  if (loop == nullptr || (!kernel.conditions.empty() && !loads_stay_inside(context, kernel)))
    return std::nullopt;

  std::vector<std::optional<CounterId>> row_axes(kernel.axes.begin(), kernel.axes.end());
  // A CPU's lanes share an operand of one row as it is, by a broadcast from its cache.
  if (context.target.language != Language::cpp) row_axes.emplace_back();
  std::optional<Reuse> best;
  for (const CounterId columns : kernel.axes | std::views::reverse) {
    for (const std::optional<CounterId> rows : row_axes) {
      Reuse reuse{.rows = {rows}, .columns = {columns}, .loop = loop};
      if (rows == columns || !divide_trip(kernel, reuse) || !is_practical(kernel, reuse) ||
          !is_large_enough(context, kernel, reuse))
        continue;
      if (!best || merit_of(kernel, reuse) > merit_of(kernel, *best)) best = std::move(reuse);
    }
  }
  if (!best) return best;
  if (context.spans_batch(kernel)) best->layers.emplace_back();
  for (const CounterId axis : kernel.axes) {
    if (axis != best->rows.axis && axis != best->columns.axis)
      best->layers.push_back({axis, kernel.extents[axis]});
  }
  return best;
}

bool loads_stay_inside(const Context& context, const Kernel& kernel) {
  const auto leaves = [&](const Load& load) {
    const Buffer& buffer = context.program.buffers[load.from.buffer];
    if (buffer.storage == Storage::integers) return false;
    const auto [least, greatest] = affine_range(kernel, load.from.index);
    return load.from.index.indirect || !is_at_most(0, least) ||
           !is_at_most(greatest + 1, buffer.length());
  };
  return !contains<Load>(kernel, kernel.body, leaves);
}

Block statements_for(const Kernel& kernel, const Reuse& reuse, std::span<const ValueId> values) {
  const auto loop = std::ranges::find(kernel.body, reuse.loop, &Statement::as<Loop>);
  Block all(kernel.body.begin(), loop);
  all.insert(all.end(), reuse.loop->body.begin(), reuse.loop->body.end());
  return slice(kernel, all, {values.begin(), values.end()}, false);
}

Block statements_after(const Kernel& kernel, const Reuse& reuse) {
  Block others;
  std::ranges::copy_if(kernel.body, std::back_inserter(others),
                       [&](const Statement& one) { return one.as<Loop>() != reuse.loop; });
  return slice(kernel, others, {}, true);
}

bool runs_along_trips(const Context& context, const Kernel& kernel, const Reuse& reuse,
                      const Reuse::Side& side) {
  if (!side.axis) return true;
  int lead = 0;
  for_each_access(
      kernel, statements_for(kernel, reuse, side.operands),
      [&](const Access& access, bool, std::int64_t) {
        if (context.program.buffers[access.buffer].storage == Storage::integers) return;
        const std::int64_t by_trip = std::abs(access.index.stride(reuse.loop->counter).typical());
        const std::int64_t by_axis = std::abs(access.index.stride(*side.axis).typical());
        if (by_trip != 0 && by_axis != 0) lead += by_trip < by_axis ? 1 : -1;
      });
  return lead > 0;
}

std::int64_t extent_of(const Kernel& kernel, const Reuse::Side& side) {
  return side.axis ? kernel.extent(*side.axis) : 1;
}

int bytes_of(const Kernel& kernel, std::span<const ValueId> values) {
  std::size_t bytes = 0;
  for (const ValueId value : values) bytes += size_of(kernel.values[value].type);
  return static_cast<int>(bytes);
}

}  // namespace codegraph::detail
