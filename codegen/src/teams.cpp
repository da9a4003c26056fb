#include "teams.hpp"

#include <algorithm>
#include <bit>

namespace codegraph::detail {
namespace {

constexpr std::int64_t wanted_threads = 131'072;

/// The rough time of a warp for one trip, were its lanes neighbours along this axis or counter.
double trip_time(const Context& context, const Kernel& kernel, const Loop& loop, const Axis& axis) {
  const IdVector<ValueId, bool> varying = varying_along(context, kernel, axis);
  double time = cost_of(kernel, loop.body);
  for_each_access(kernel, loop.body, [&](const Access& access, bool, std::int64_t runs) {
    const Stride stride = stride_along(context, access, axis);
    const auto bytes = static_cast<double>(context.program.buffers[access.buffer].element_bytes());
    const bool is_far = is_gather(access, varying) || (stride.times_count && stride.elements != 0);
    const double sectors =
        is_far ? warp
               : std::clamp(bytes * static_cast<double>(std::abs(stride.elements.typical())), 1.0,
                            32.0);
    time += static_cast<double>(runs) * sectors / 4;
  });
  return time;
}

bool has_truth_values(const Kernel& kernel, std::span<const ValueId> values) {
  return std::ranges::any_of(
      values, [&](ValueId value) { return kernel.values[value].type == Type::boolean; });
}

/// Every member runs the whole chain, so it must be the lesser part.
bool can_relay(const Context& context, const Kernel& kernel, const Loop& loop) {
  if (context.dialect.from_lane.empty() || !loop.is_counted() ||
      contains<Loop>(kernel, loop.body) || contains<Store>(kernel, loop.body))
    return false;
  const TripHalves halves = halve_trip(kernel, loop);
  return contains<Load>(kernel, halves.terms) && halves.passed.size() <= 8 &&
         !has_truth_values(kernel, halves.passed) &&
         cost_of(kernel, halves.terms) >= cost_of(kernel, halves.chain);
}

/// Members load the same elements until the last shared loop ends, so nothing that might be loaded
/// may be stored before then; and only a trip's own stores are made once.
bool stores_safely(const Context& context, const Kernel& kernel, const Team& team) {
  bool is_safe = true;
  for (const Statement& statement : kernel.body) {
    const bool is_shared = std::ranges::count(team.loops, statement.as<Loop>()) > 0;
    for_each_access(kernel, {&statement, 1},
                    [&](const Access& access, bool is_store, std::int64_t) {
                      const Buffer& buffer = context.program.buffers[access.buffer];
                      const bool is_in_place =
                          buffer.storage == Storage::argument && buffer.role == Role::inout;
                      is_safe = is_safe && (!is_store || (is_shared && !is_in_place));
                    });
    if (statement.as<Loop>() == team.loops.back()) break;
  }
  return is_safe;
}

/// The loops that a team could share, if they are most of the work.
Team find_loops(const Context& context, const Kernel& kernel, bool keeps_order) {
  Team team{.keeps_order = keeps_order};
  double shared_cost = 0;
  for (const Statement& statement : kernel.body) {
    const Loop* loop = statement.as<Loop>();
    if (loop == nullptr || kernel.extent(loop->counter) < 16) continue;
    if (!(keeps_order ? can_relay : can_total_apart)(context, kernel, *loop)) continue;
    team.loops.push_back(loop);
    shared_cost += cost_of(kernel, {&statement, 1});
  }
  if (4 * shared_cost < 3 * cost_of_thread(kernel) || team.loops.empty() ||
      !stores_safely(context, kernel, team)) {
    team.loops.clear();
  }
  return team;
}

bool has_varying_terms(const Kernel& kernel, const Loop& loop, IdVector<ValueId, bool> varying) {
  for (const Carried& carried : loop.carried) varying[carried.variable] = false;
  for (const Statement& link : halve_trip(kernel, loop).chain) {
    if (const auto* compute = link.as<Compute>()) varying[compute->result] = false;
  }
  return std::ranges::any_of(loop.body, [&](const Statement& statement) {
    return std::ranges::any_of(uses_of(statement),
                               [&](ValueId use) -> bool { return varying[use]; });
  });
}

int power_of_two_within(std::int64_t number) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(number, 1))));
}

}  // namespace

std::int64_t Team::shared_bytes(const Kernel& kernel, int block) const {
  std::size_t bytes = 0;
  for (const Loop* loop : loops) {
    for (const Carried& carried : loop->carried)
      bytes += size_of(kernel.values[carried.variable].type);
  }
  return keeps_order ? 0 : block * static_cast<std::int64_t>(bytes);
}

Team plan_team(const Context& context, const Kernel& kernel) {
  if (is_guarded(kernel) || !kernel.conditions.empty() || batch_is_enough(context, kernel) ||
      context.settings.packs_inputs)
    return {};
  Team team = find_loops(context, kernel, false);
  if (team.loops.empty()) team = find_loops(context, kernel, true);
  if (team.loops.empty()) return {};

  const Loop& loop = **std::ranges::max_element(
      team.loops, {}, [&](const Loop* one) { return kernel.mean_trips(*one); });
  const std::int64_t trips = kernel.mean_trips(loop);
  const Schedule schedule = order_axes(context, kernel, 1);
  const double along_loop = trip_time(context, kernel, loop, {loop.counter});
  const double along_threads = kernel.threads() < warp / 2
                                   ? 2 * along_loop
                                   : trip_time(context, kernel, loop, schedule.axes.back());
  team.is_adjacent = along_loop <= 2 * along_threads;

  const std::int64_t to_fill = wanted_threads / std::max<std::int64_t>(kernel.threads(), 1);
  const bool coalesces = 1.2 * along_loop < along_threads && (loop.varying || trips > warp);
  const std::int64_t largest = std::min(context.target.largest_block, loop.varying ? 512 : 256);
  if (team.keeps_order) {
    const bool gains = team.is_adjacent && trips > warp &&
                       (to_fill >= warp || (coalesces && (loop.varying || to_fill >= 4)));
    team.size = gains ? warp : 1;
  } else if (team.is_adjacent) {
    // Where lengths vary, the longest thread must not be left to finish alone.
    const std::int64_t wanted = std::max({to_fill, coalesces ? warp : std::int64_t{1},
                                          loop.varying ? kernel.extent(loop.counter) / 32 : 1});
    team.size = power_of_two_within(std::min({wanted, trips / (loop.varying ? 2 : 4), largest}));
  } else {
    team.size = power_of_two_within(std::min({to_fill, trips / 8, largest / warp}));
  }
  return team.size >= 4 ? team : Team();
}

std::optional<Accumulation> find_free_accumulation(const Context& context, const Kernel& kernel,
                                                   const Loop& loop) {
  std::optional<Accumulation> accumulation = find_accumulation(kernel, loop);
  return accumulation && (context.settings.math == Math::fast || accumulation->is_exact())
             ? accumulation
             : std::nullopt;
}

bool can_total_apart(const Context& context, const Kernel& kernel, const Loop& loop) {
  const std::optional<Accumulation> accumulation = find_free_accumulation(context, kernel, loop);
  return accumulation && !accumulation->is_scan &&
         std::ranges::count(accumulation->combiners, Type::boolean, &Combiner::type) == 0;
}

bool can_span_rows(const Target& target, const Settings& settings, const CallShape& shape) {
  return !dialect_of(target).from_partner.empty() && !shape.batched && settings.block == 0 &&
         settings.grid == 0 && settings.tiles.tiling != Tiling::never;
}

std::vector<const Loop*> find_loops_of_a_block(const Context& context, const Kernel& kernel) {
  if (!can_span_rows(context.target, context.settings, context.shape) || kernel.axes.size() != 2 ||
      !kernel.is_box() || !kernel.points().is_fixed() || is_guarded(kernel) ||
      has_varying_loops(kernel) || has_open_ended_loops(kernel))
    return {};
  const std::int64_t lanes = kernel.extent(kernel.axes.back());
  if (lanes < usual_block || lanes > context.target.largest_block ||
      lanes != power_of_two_within(lanes))
    return {};
  const IdVector<ValueId, bool> varying = varying_along(context, kernel, {kernel.axes.back()});
  const auto is_common = [&](const Loop& loop) {
    return kernel.extents[loop.counter].is_fixed() && kernel.extent(loop.counter) <= lanes &&
           !contains<Loop>(kernel, loop.body) && !contains<Store>(kernel, loop.body) &&
           !has_varying_terms(kernel, loop, varying) && can_total_apart(context, kernel, loop);
  };
  std::vector<const Loop*> loops;
  for (const Statement& outer : kernel.body) {
    if (outer.as<Loop>() == nullptr || !outer.as<Loop>()->is_counted()) continue;
    for (const Statement& inner : outer.as<Loop>()->body) {
      if (const Loop* loop = inner.as<Loop>(); loop != nullptr && is_common(*loop))
        loops.push_back(loop);
    }
  }
  if (!loops.empty() && kernel.extent(loops.front()->counter) < lanes) loops.clear();
  return loops;
}

bool batch_is_enough(const Context& context, const Kernel& kernel) {
  return context.spans_batch(kernel) &&
         cost_of_thread(kernel) * static_cast<double>(kernel.threads()) < 262'144;
}

TripHalves halve_trip(const Kernel& kernel, const Loop& loop) {
  enum Half : std::uint8_t { outside, terms, chain };
  IdVector<ValueId, Half> halves(kernel.values.size(), outside);
  for (const Carried& carried : loop.carried) halves[carried.variable] = chain;

  TripHalves trip;
  const auto pass = [&](ValueId value) {
    if (halves[value] == terms && std::ranges::count(trip.passed, value) == 0)
      trip.passed.push_back(value);
  };
  for (const Statement& statement : loop.body) {
    const std::vector<ValueId> uses = uses_of(statement);
    const bool is_chain =
        std::ranges::any_of(uses, [&](ValueId use) { return halves[use] == chain; });
    if (is_chain) std::ranges::for_each(uses, pass);
    (is_chain ? trip.chain : trip.terms).push_back(statement);
    if (const auto* compute = statement.as<Compute>())
      halves[compute->result] = is_chain ? chain : terms;
    if (const auto* load = statement.as<Load>()) halves[load->result] = is_chain ? chain : terms;
  }
  for (const Carried& carried : loop.carried) pass(carried.next);
  return trip;
}

}  // namespace codegraph::detail
