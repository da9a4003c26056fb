#include "stencils.hpp"

#include <algorithm>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/transforms.hpp>

#include "cpu_strips.hpp"
#include "reuse.hpp"

namespace codegraph::detail {
namespace {

/// Of one row's thread, with its loops unrolled.
constexpr double most_cost = 400;

/// The rows that one thread runs.
struct Band {
  std::int64_t rows = 1;
  bool is_loop = false;
};

/// Copies some of a kernel's rows, with its loops unrolled so that equal loads are seen to be.
class RowCopier : public Rewriter {
 public:
  using Rewriter::Rewriter;

  /// Takes `groups` of rows, from `first`. A group's rows are a loop, or else a new,
  /// last axis.
  void copy_rows(CounterId rows, const Amount& first, const Amount& groups, Band band) {
    Index row{first};
    for (const CounterId axis : source().axes) {
      const Index counter =
          along(builder().add_axis(axis == rows ? groups : source().extents[axis]));
      bind(axis, counter);
      if (axis == rows) row.add(counter, band.rows);
    }
    if (band.rows > 1)
      row.add(along(band.is_loop ? builder().begin_loop(band.rows, {})
                                 : builder().add_axis(band.rows)));
    bind(rows, row);
    copy(source().body);
    if (band.is_loop) builder().end_loop({});
  }

 private:
  bool unrolls(const Loop& /*loop*/, std::int64_t /*trips*/) override { return true; }
};

Kernel take_rows(const Kernel& kernel, CounterId rows, const Amount& first, const Amount& groups,
                 Band band) {
  KernelBuilder builder(kernel);
  RowCopier(kernel, builder).copy_rows(rows, first, groups, band);
  Kernel taken = std::move(builder).finish();
  return band.rows > 1 && !band.is_loop ? jam_axis(taken, taken.axes.back()) : taken;
}

double count_loads(const Context& context, const Kernel& kernel, const Axis& lanes) {
  double loads = 0;
  for_each<Load>(kernel, [&](const Load& load, std::int64_t runs) {
    const bool is_memory = context.program.buffers[load.from.buffer].storage != Storage::integers;
    if (is_memory && stride_along(context, load.from, lanes).elements != 0)
      loads += static_cast<double>(runs);
  });
  return loads;
}

/// A GPU needs many loads in flight, but also threads enough. A CPU follows only so many streams.
std::int64_t rows_together(const Context& context, const Kernel& kernel) {
  const Tiles& given = context.settings.tiles;
  if (given.tiling == Tiling::never) return 1;
  if (given.stencil_rows != 0) return given.stencil_rows;
  const bool is_cpu = context.target.language == Language::cpp;
  const std::int64_t for_threads =
      given.tiling == Tiling::always ? 8 : kernel.threads() / (is_cpu ? 1 << 16 : 1 << 18);
  const auto for_code = static_cast<std::int64_t>(2 * most_cost / cost_of_thread(kernel));
  const std::int64_t most = is_cpu ? 2 : 8;
  return std::ranges::min({for_threads, for_code, most});
}

bool has_only_short_loops(const Kernel& kernel) {
  return cost_of_thread(kernel) <= most_cost &&
         !contains<Loop>(kernel, kernel.body, [&](const Loop& loop) {
           return loop.varying || !kernel.extents[loop.counter].is_fixed();
         });
}

/// Whether each lane has a cache line of its own, the rest of which is for the next rows.
bool transposes(const Context& context, const Kernel& kernel, CounterId rows, const Axis& lanes) {
  constexpr std::int64_t beyond_a_record = 64;
  bool found = false;
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t /*runs*/) {
    found = found || (context.program.buffers[access.buffer].storage != Storage::integers &&
                      stride_along(context, access, {rows}).is(1) &&
                      stride_along(context, access, lanes).elements.typical() > beyond_a_record);
  });
  return found;
}

bool saves_loads(const Context& context, const Kernel& kernel, CounterId rows, const Axis& lanes,
                 Band band) {
  const Kernel shared = take_rows(kernel, rows, 0, quotient(kernel.extents[rows], band.rows), band);
  const auto place = std::ranges::find(kernel.axes, lanes.counter) - kernel.axes.begin();
  return count_loads(context, shared, {shared.axes[static_cast<std::size_t>(place)]}) <=
         0.9 * static_cast<double>(band.rows) * count_loads(context, kernel, lanes);
}

/// Returns the kernel for the rows that are left over, if any are.
std::optional<Kernel> share_neighbours(const Context& context, Kernel& kernel) {
  if (kernel.axes.size() < 2 || !kernel.is_box() || is_steered_by_data(kernel) ||
      !has_only_short_loops(kernel) || find_reuse(context, kernel))
    return std::nullopt;
  const std::int64_t together = rows_together(context, kernel);
  const Schedule schedule = order_axes(context, kernel, context.target.vector_bytes / 4);
  const Axis& lanes = schedule.axes.back();
  if (together < 2 || !lanes.counter) return std::nullopt;

  for (const CounterId rows : kernel.axes | std::views::reverse) {
    if (rows == lanes.counter) continue;
    const bool shares_lines = transposes(context, kernel, rows, lanes);
    const Band band = shares_lines && context.target.language == Language::cpp
                          ? Band{trips_of_a_strip, true}
                          : Band{together};
    if (kernel.extent(rows) < band.rows ||
        (!shares_lines && !saves_loads(context, kernel, rows, lanes, band)))
      continue;

    const Amount groups = quotient(kernel.extents[rows], band.rows);
    const Amount left = kernel.extents[rows] - groups * band.rows;
    std::optional<Kernel> rest;
    if (left != 0) rest = take_rows(kernel, rows, groups * band.rows, left, {});
    kernel = take_rows(kernel, rows, 0, groups, band);
    return rest;
  }
  return std::nullopt;
}

}  // namespace

void share_neighbours(const Context& context, Stage& stage) {
  for (std::size_t at = 0, count = stage.kernels.size(); at < count; ++at) {
    if (is_slight(context, stage.kernels[at], stage)) continue;
    if (std::optional<Kernel> rest = share_neighbours(context, stage.kernels[at]))
      stage.kernels.push_back(std::move(*rest));
  }
}

}  // namespace codegraph::detail
