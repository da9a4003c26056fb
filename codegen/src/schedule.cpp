#include "schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace codegraph::detail {
namespace {

/// Whether a CPU's lanes would each go through an array of their own, and crowd one another out of
/// the cache.
bool crowds_cache(const Context& context, const Access& access, const Axis& axis, int lanes) {
  return context.target.language == Language::cpp && !axis.counter &&
         context.program.buffers[access.buffer].bytes(static_cast<std::size_t>(lanes)) >
             8 * static_cast<std::size_t>(context.target.cache_bytes);
}

/// A rough time for one thread, were this axis the lanes'.
double cost_along(const Context& context, const Kernel& kernel, const Axis& axis, int lanes) {
  const IdVector<ValueId, bool> varying = varying_along(context, kernel, axis);
  double cost = cost_of_thread(kernel);
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t runs) {
    if (jumps(context, access, axis, varying))
      cost += (crowds_cache(context, access, axis, lanes) ? 32 : 8) * static_cast<double>(runs);
  });
  return axis.counter && (axis.extent.typical() < lanes || has_trips_along(context, kernel, axis))
             ? cost * lanes
             : cost;
}

/// The chunk that an access would be in, and its place there.
std::optional<std::pair<Chunk, Index>> chunk_of(const Context& context, const Kernel& kernel,
                                                const Axis& axis, const Access& access) {
  const Buffer& buffer = context.program.buffers[access.buffer];
  const Stride stride = stride_along(context, access, axis);
  const std::int64_t length = stride.elements.typical();
  if (length <= 0 || !stride.elements.is_fixed() || buffer.storage == Storage::integers ||
      stride.times_count || access.index.indirect || buffer.type == Type::boolean ||
      buffer.narrow_bytes != 0) {
    return std::nullopt;
  }
  Index first;
  Index element{.offset = access.index.offset};
  for (const Term& term : access.index.terms) {
    const bool is_outside =
        term.counter == kernel.turn || std::ranges::count(kernel.axes, term.counter) > 0;
    (is_outside ? first : element).terms.push_back(term);
  }
  const auto [least, greatest] = affine_range(kernel, element);
  if (!least.is_fixed() || !greatest.is_fixed()) return std::nullopt;
  first.offset = least.fixed() / length * length;
  const auto [lowest, highest] = affine_range(kernel, first);
  if (least.fixed() < 0 || greatest.fixed() >= first.offset.fixed() + length ||
      !is_at_most(0, lowest) || !is_at_most(highest + length, buffer.length())) {
    return std::nullopt;
  }
  element.offset -= first.offset;
  return std::pair(Chunk{{access.buffer, first}, length, false, buffer.type}, element);
}

}  // namespace

std::string Axis::extent_text() const { return counter ? Context::operand(extent) : "count"; }

std::string Stride::text() const {
  return times_count && elements != 0 ? fmt::format("{} * count", Context::number(elements))
                                      : Context::number(elements);
}

IdVector<ValueId, bool> find_lone_comparisons(const Kernel& kernel) {
  IdVector<ValueId, int> other_uses = count_uses(kernel);
  for_each<Guard>(kernel, [&](const Guard& guard, std::int64_t) { --other_uses[guard.condition]; });
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
    if (compute.operation.op() == Op::select && compute.operation.result() != Type::boolean)
      --other_uses[compute.slots[0]];
  });
  IdVector<ValueId, bool> is_lone(kernel.values.size(), false);
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
    is_lone[compute.result] =
        compute.operation.compares_numbers() && other_uses[compute.result] == 0;
  });
  return is_lone;
}

Stride stride_along(const Context& context, const Access& access, const Axis& axis) {
  const Buffer& buffer = context.program.buffers[access.buffer];
  const bool is_planar = context.shape.is_planar(access.buffer);
  if (axis.counter) return {access.index.stride(*axis.counter), is_planar};
  if (buffer.is_shared()) return {0};
  return {is_planar ? 1 : buffer.length()};
}

IdVector<ValueId, bool> varying_along(const Context& context, const Kernel& kernel,
                                      const Axis& axis) {
  IdVector<ValueId, bool> varying(kernel.values.size(), false);
  for_each_statement(kernel, kernel.body, [&](const Statement& statement, std::int64_t) {
    const bool uses_varying =
        std::ranges::any_of(uses_of(statement), [&](ValueId use) -> bool { return varying[use]; });
    if (const auto* compute = statement.as<Compute>()) {
      varying[compute->result] =
          uses_varying || (compute->operation.op() == Op::instance && !axis.counter);
    }
    if (const auto* load = statement.as<Load>()) {
      varying[load->result] = uses_varying || stride_along(context, load->from, axis).elements != 0;
    }
    if (const auto* loop = statement.as<Loop>()) {
      for (const Carried& carried : loop->carried) varying[carried.variable] = true;
    }
  });
  return varying;
}

bool jumps(const Context& context, const Access& access, const Axis& axis,
           const IdVector<ValueId, bool>& varying) {
  if (context.program.buffers[access.buffer].storage == Storage::integers) return false;
  const Stride stride = stride_along(context, access, axis);
  return is_gather(access, varying) || (stride.elements != 0 && !stride.is(1));
}

bool is_slight(const Context& context, const Kernel& kernel, const Stage& stage) {
  const auto cost = [](const Kernel& one) {
    return cost_of_thread(one) * static_cast<double>(one.threads());
  };
  if (context.spans_batch(kernel) || !std::ranges::all_of(stage.kernels, &Kernel::is_box))
    return false;
  return 200 * cost(kernel) < cost(*std::ranges::max_element(stage.kernels, {}, cost));
}

bool has_trips_along(const Context& context, const Kernel& kernel, const Axis& axis) {
  return contains<Load>(kernel, kernel.body, [&](const Load& load) {
    const auto counts = [&](const Loop& loop) {
      return loop.varying && loop.varying->count == load.result;
    };
    return context.program.buffers[load.from.buffer].storage == Storage::integers &&
           stride_along(context, load.from, axis).elements != 0 &&
           contains<Loop>(kernel, kernel.body, counts);
  });
}

Schedule order_axes(const Context& context, const Kernel& kernel, int lanes) {
  Schedule schedule{.varying = IdVector<ValueId, bool>(kernel.values.size(), false)};
  std::vector<Axis>& axes = schedule.axes;
  if (context.spans_batch(kernel)) axes.emplace_back();
  for (const CounterId counter : kernel.axes) axes.push_back({counter, kernel.extents[counter]});
  if (axes.size() > 1) {
    // From the innermost, which wins a tie.
    const auto best = std::ranges::min_element(
        axes.rbegin(), axes.rend(), {},
        [&](const Axis& axis) { return cost_along(context, kernel, axis, lanes); });
    std::rotate(best.base() - 1, best.base(), axes.end());
  }
  return schedule;
}

void find_chunks(const Context& context, const Kernel& kernel, const ChunkLimits& limits,
                 Schedule& schedule) {
  schedule.chunks.clear();
  schedule.places.clear();
  if (schedule.axes.empty() || (schedule.axes.size() > 1 && !limits.stays_in_rows)) return;
  if (context.settings.packs_inputs || !kernel.is_box() || has_varying_loops(kernel)) return;

  struct Candidate {
    Chunk chunk;
    std::int64_t touches = 0;
    std::vector<std::pair<const Access*, Index>> accesses;
  };
  std::map<std::pair<bool, Access>, Candidate> candidates;
  for_each_access(kernel, [&](const Access& access, bool is_store, std::int64_t runs) {
    auto found = chunk_of(context, kernel, schedule.axes.back(), access);
    if (!found || (is_store && !limits.writes)) return;
    auto& [chunk, element] = *found;
    chunk.is_written = is_store;
    Candidate& candidate =
        candidates.try_emplace({is_store, chunk.first}, Candidate{chunk}).first->second;
    candidate.touches += runs;
    candidate.accesses.emplace_back(&access, std::move(element));
  });

  std::int64_t room = limits.total_bytes;
  for (const auto& [key, candidate] : candidates) {
    const Chunk& chunk = candidate.chunk;
    const std::int64_t bytes =
        (chunk.length + limits.padding) * static_cast<std::int64_t>(size_of(chunk.type));
    // No element is stored twice, so as many stores as elements write them all.
    const bool is_dense = candidate.touches * (chunk.is_written ? 1 : 2) >= chunk.length;
    if (!is_dense || chunk.length < limits.shortest || chunk.length > limits.longest ||
        bytes > room) {
      continue;
    }
    room -= bytes;
    for (const auto& [access, element] : candidate.accesses) {
      schedule.places.emplace(access, ChunkPlace{schedule.chunks.size(), element});
    }
    schedule.chunks.push_back(chunk);
  }
}

void find_varying(const Context& context, const Kernel& kernel, Schedule& schedule) {
  schedule.varying = varying_along(context, kernel, schedule.axes.back());
  // Lanes run together only where their loops have one length.
  for_each<Loop>(kernel, [&](const Loop& loop, std::int64_t) {
    if (loop.varying) schedule.varying[loop.varying->count] = false;
  });
}

}  // namespace codegraph::detail
