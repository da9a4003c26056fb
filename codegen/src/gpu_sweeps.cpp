// Frames for light kernels that sweep through large arrays, and whose accesses form no chunks.
#include <algorithm>
#include <map>
#include <set>

#include "gpu_frame.hpp"

namespace codegraph::detail {
namespace {

constexpr std::int64_t gpu_line_bytes = 128;

std::int64_t element_bytes(const Context& context, const Access& access) {
  return static_cast<std::int64_t>(context.program.buffers[access.buffer].element_bytes());
}

bool is_adjacent(const Context& context, const Access& access, const Axis& lanes) {
  return context.program.buffers[access.buffer].has_memory() && !access.index.indirect &&
         stride_along(context, access, lanes).is(1);
}

/// For each array that threads read at several offsets, as a stencil does: the furthest of them.
std::vector<Access> leading_loads(const Context& context, const Kernel& kernel, const Axis& lanes) {
  std::map<Access, std::set<Access>> alike;
  for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
    if (is_adjacent(context, load.from, lanes))
      alike[{load.from.buffer, {.terms = load.from.index.terms}}].insert(load.from);
  });
  const auto offset = [](const Access& access) { return access.index.offset.typical(); };
  std::vector<Access> leading;
  for (const auto& [terms, loads] : alike) {
    if (loads.size() > 1) leading.push_back(std::ranges::max(loads, {}, offset));
  }
  return leading;
}

/// The rows of the array that a kernel writes the inside of.
struct WholeRows {
  Amount length;
  std::int64_t margin = 0;  ///< The elements before the first that is written.
};

WholeRows find_whole_rows(const Context& context, const Kernel& kernel, const Schedule& schedule) {
  const Axis& lanes = schedule.axes.back();
  const Axis& rows = schedule.axes[schedule.axes.size() - 2];
  WholeRows found{lanes.extent};
  for_each<Store>(kernel, [&](const Store& store, std::int64_t) {
    const Amount step = stride_along(context, store.to, rows).elements;
    const std::int64_t together = step.typical() / lanes.extent.typical_count();
    if (!is_adjacent(context, store.to, lanes) || together < 1 || !step.is_multiple_of(together))
      return;
    const Amount length = quotient(step, together);
    const Amount spare = length - lanes.extent;
    const std::int64_t margin = store.to.index.offset.typical() % length.typical();
    if (spare.is_fixed() && margin >= 0 && margin <= spare.fixed() &&
        16 * spare.fixed() <= length.typical())
      found = {length, margin};
  });
  return found;
}

/// There is a GPU thread for every element of a row, its margins too, so that each warp stores
/// whole lines. A stencil's threads load the same lines many times and few new ones, which leaves
/// memory idle unless it is asked for ahead.
class StencilFrame : public GpuFrame {
 public:
  StencilFrame(const Context& context, const Launch& launch, const Kernel& kernel,
               const Schedule& schedule, std::vector<Access> leading, GpuPlace place, Writer& out)
      : GpuFrame(context, launch, kernel, schedule, std::move(place), out),
        rows_(find_whole_rows(context, kernel, schedule)),
        leading_(std::move(leading)) {}

  Amount units() const override {
    Amount units = rows_.length;
    for (const Axis& axis : outer_axes()) units *= axis.extent;
    return units;
  }

  void print_threads() override {
    const std::string length = Context::operand(rows_.length);
    const Axis& lanes = schedule().axes.back();
    out().line("const {} thread = {} + {};", position_type(), first_of_block(place().block),
               words().lane_number);
    leave_if(fmt::format("thread >= {}", Context::number(units())));
    declare_axes(outer_axes(), "thread / " + length);
    out().line("const {} column = thread % {};", position_type(), length);
    for (const Access& load : leading_) print_prefetch(load);
    out().line("const {} {} = column - {};", position_type(), lanes.name(), rows_.margin);
    if (rows_.length != lanes.extent)
      leave_if(fmt::format("{0} < 0 || {0} >= {1}", lanes.name(), lanes.extent_text()));
    print_body();
  }

 private:
  std::span<const Axis> outer_axes() const {
    return std::span(schedule().axes).first(schedule().axes.size() - 1);
  }

  /// A row of threads asks for as much as it moves on by, a line at a time.
  void print_prefetch(Access load) {
    constexpr std::int64_t beyond_the_cache = std::int64_t{32} << 20U;
    // With more, what is in flight already fills the cache.
    constexpr std::int64_t most_bytes_of_a_thread = 32;
    const Amount& length = context().program.buffers[load.buffer].length();
    const std::int64_t bytes = element_bytes(context(), load);
    const std::int64_t line = gpu_line_bytes / bytes;
    const std::int64_t step = stride_along(context(), load, outer_axes().back()).elements.typical();
    const std::int64_t share = step / schedule().axes.back().extent.typical_count();
    if (words().prefetch.empty() || length.typical() * bytes < beyond_the_cache || share < 1 ||
        share * bytes > most_bytes_of_a_thread)
      return;
    std::erase_if(load.index.terms,
                  [&](const Term& term) { return term.counter == schedule().axes.back().counter; });
    out().open("if ((u32)column % {} == 0)", line / share);
    out().line("const i64 ahead = (i64)({}) + {}L * column + {};", Context::sum(load.index), share,
               bytes_ahead(context().target) / bytes);
    out().line(
        "if (ahead >= 0 && ahead < {}) {}", Context::number(length),
        fmt::format(fmt::runtime(words().prefetch), context().name(load.buffer) + " + ahead"));
    out().close();
  }

  WholeRows rows_;
  std::vector<Access> leading_;
};

/// A GPU thread runs several threads, since blocks start too slowly for one each to keep memory
/// busy. They are neighbours if they share loads, and otherwise a block apart, so that lanes stay
/// adjacent.
class SeveralFrame : public GpuFrame {
 public:
  SeveralFrame(const Context& context, const Launch& launch, const Kernel& kernel,
               Schedule schedule, int points, bool are_neighbours, GpuPlace place, Writer& out)
      : GpuFrame(context, launch, kernel, std::move(schedule), std::move(place), out),
        points_(points),
        are_neighbours_(are_neighbours) {}

  int tile() const override { return place().block * points_; }

  std::string remark() const override { return fmt::format("{} to a GPU thread", points_); }

  void print_threads() override {
    const int apart = are_neighbours_ ? 1 : place().block;
    out().line("const {} first = {} + {} * {};", position_type(), first_of_block(tile()),
               are_neighbours_ ? points_ : 1, words().lane_number);
    const auto print_point = [&] {
      out().line("const {} thread = first + {} * point;", position_type(), apart);
      print_thread("thread");
      out().close();
    };
    // With no test between the points, all their loads wait together.
    out().open("if (first + {} < {})", apart * (points_ - 1), total_threads());
    out().line("#pragma unroll");
    out().open("for (int point = 0; point < {}; ++point)", points_);
    print_point();
    out().otherwise();
    out().line("#pragma unroll 1");
    out().open("for (int point = 0; first + {} * point < {}; ++point)", apart, total_threads());
    print_point();
    out().close();
  }

 private:
  void give_up() override { out().line("continue;"); }

  int points_;
  bool are_neighbours_;
};

}  // namespace

std::int64_t bytes_ahead(const Target& target) { return 24'576L * target.multiprocessors; }

std::unique_ptr<GpuFrame> make_sweeping_frame(const Context& context, const Launch& launch,
                                              const Kernel& kernel, const GpuPlace& place,
                                              Writer& out) {
  constexpr std::int64_t many_bytes = std::int64_t{8} << 20U;
  constexpr std::size_t most_repeated_statements = 200;
  if (context.spans_batch(kernel) || kernel.axes.empty() || !kernel.is_box() ||
      kernel.skips_failed || contains<Loop>(kernel))
    return nullptr;
  std::int64_t stored = 0;
  for_each<Store>(kernel, [&](const Store& store, std::int64_t) {
    stored += element_bytes(context, store.to);
  });
  if (stored * kernel.threads() < many_bytes) return nullptr;

  Schedule schedule = order_axes(context, kernel, 1);
  std::vector<Access> leading = leading_loads(context, kernel, schedule.axes.back());
  if (!leading.empty() && schedule.axes.size() > 1) {
    return std::make_unique<StencilFrame>(context, launch, kernel, schedule, std::move(leading),
                                          place, out);
  }
  if (stored > 8 || count_statements(kernel) > most_repeated_statements) return nullptr;
  return std::make_unique<SeveralFrame>(context, launch, kernel, std::move(schedule),
                                        stored > 4 ? 2 : 4, !leading.empty(), place, out);
}

}  // namespace codegraph::detail
