#include "stencils.hpp"

#include <algorithm>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/transforms.hpp>

#include "reuse.hpp"

namespace codegraph::detail {
namespace {

/// Of one row's thread, with its loops unrolled.
constexpr double most_cost = 400;

/// Copies some of a kernel's rows, with its loops unrolled so that equal loads are seen to be.
class RowCopier : public Rewriter {
 public:
  using Rewriter::Rewriter;

  /// Takes `groups` of `together` rows, from `first`. A group's rows are a new, last axis.
  void copy_rows(CounterId rows, const Amount& first, const Amount& groups, std::int64_t together) {
    Index row{first};
    for (const CounterId axis : source().axes) {
      const Index counter =
          along(builder().add_axis(axis == rows ? groups : source().extents[axis]));
      bind(axis, counter);
      if (axis == rows) row.add(counter, together);
    }
    if (together > 1) row.add(along(builder().add_axis(together)));
    bind(rows, row);
    copy(source().body);
  }

 private:
  bool unrolls(const Loop& /*loop*/, std::int64_t /*trips*/) override { return true; }
};

Kernel take_rows(const Kernel& kernel, CounterId rows, const Amount& first, const Amount& groups,
                 std::int64_t together) {
  KernelBuilder builder(kernel);
  RowCopier(kernel, builder).copy_rows(rows, first, groups, together);
  Kernel taken = std::move(builder).finish();
  return together > 1 ? jam_axis(taken, taken.axes.back()) : taken;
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
    if (rows == lanes.counter || kernel.extent(rows) < together) continue;
    const Amount groups = quotient(kernel.extents[rows], together);
    Kernel shared = take_rows(kernel, rows, 0, groups, together);
    const auto place = std::ranges::find(kernel.axes, lanes.counter) - kernel.axes.begin();
    const double loads =
        count_loads(context, shared, {shared.axes[static_cast<std::size_t>(place)]});
    if (loads > 0.9 * static_cast<double>(together) * count_loads(context, kernel, lanes)) continue;

    const Amount left = kernel.extents[rows] - groups * together;
    std::optional<Kernel> rest;
    if (left != 0) rest = take_rows(kernel, rows, groups * together, left, 1);
    kernel = std::move(shared);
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
