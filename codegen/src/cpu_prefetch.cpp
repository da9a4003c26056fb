#include "cpu_prefetch.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

bool has_known_address(const Context& context, const Access& access) {
  return context.program.buffers[access.buffer].storage != Storage::integers &&
         !access.index.indirect;
}

/// The accesses outside loops that run along a row, and elsewhere in the next.
std::vector<Access> streams_of(const Context& context, const Kernel& kernel, const Axis& rows,
                               const Axis& lanes) {
  std::vector<Access> streams;
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t /*runs*/) {
    const auto is_outside = [&](const Term& term) {
      return term.counter == kernel.turn || std::ranges::count(kernel.axes, term.counter) > 0;
    };
    if (has_known_address(context, access) && std::ranges::all_of(access.index.terms, is_outside) &&
        stride_along(context, access, lanes).is(1) &&
        stride_along(context, access, rows).elements != 0)
      streams.push_back(access);
  });
  return streams;
}

bool are_near(const Access& a, const Access& b) {
  constexpr std::int64_t few_elements = 16;
  return a.buffer == b.buffer && a.index.terms == b.index.terms &&
         std::abs((a.index.offset - b.index.offset).typical()) <= few_elements;
}

}  // namespace

std::vector<Access> wanted_by_next_row(const Context& context, const Kernel& kernel,
                                       const Schedule& schedule) {
  if (schedule.axes.size() < 2) return {};
  const Axis& rows = schedule.axes[schedule.axes.size() - 2];
  const Axis& lanes = schedule.axes.back();
  if (!rows.counter || !lanes.counter) return {};

  const std::vector<Access> streams = streams_of(context, kernel, rows, lanes);
  std::vector<Access> wanted;
  double bytes = 0;  // For each thread.
  for (Access next : streams) {
    next.index.offset += next.index.stride(*rows.counter);
    const auto covers = [&](const Access& other) { return are_near(next, other); };
    if (std::ranges::any_of(streams, covers) || std::ranges::any_of(wanted, covers)) continue;
    bytes += static_cast<double>(size_of(context.program.buffers[next.buffer].type));
    wanted.push_back(std::move(next));
  }

  // The cache must be too small for the whole, but keep a row until it is wanted.
  const double cache = context.target.cache_bytes;
  const bool pays = bytes * static_cast<double>(kernel.threads()) > 4 * cache &&
                    bytes * static_cast<double>(lanes.extent.typical()) < cache / 4;
  return pays ? wanted : std::vector<Access>();
}

std::vector<Access> wanted_by_packing(const Context& context, const Kernel& kernel,
                                      const Reuse& reuse) {
  std::vector<Access> wanted;
  for_each_access(
      kernel, statements_for(kernel, reuse, reuse.rows.operands),
      [&](const Access& access, bool /*is_store*/, std::int64_t /*runs*/) {
        if (has_known_address(context, access) && access.index.stride(reuse.loop->counter) != 0)
          wanted.push_back(access);
      });
  return wanted;
}

}  // namespace codegraph::detail
