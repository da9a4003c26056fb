#include "cpu_lanes.hpp"

#include <algorithm>

#include "cpu_strips.hpp"

namespace codegraph::detail {
namespace {

/// The compiler's time grows with the square of a kernel's instructions. This many take a second or
/// two, and a kernel that would have more has fewer lanes.
constexpr std::int64_t most_instructions = 4000;

/// A loop's carried values and a call to a function each leave a vector waiting on a long chain of
/// results. Others in flight fill the gaps, while registers last.
int vectors_in_flight(const Context& context, const Kernel& kernel) {
  std::size_t carried = 0;
  for_each<Loop>(kernel, [&](const Loop& loop, std::int64_t) {
    carried = std::max(carried, loop.carried.size());
  });
  bool calls = false;
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
    calls = calls || info(compute.operation.op()).ulp > 0;
  });
  const std::size_t registers = context.target.vector_bytes == 64 ? 32 : 16;
  if (carried > 0) return static_cast<int>(std::clamp<std::size_t>(registers / carried, 1, 4));
  return calls ? 4 : 1;
}

/// Roughly, for one vector of `lanes`. What is neither adjacent nor in a chunk moves a lane at a
/// time.
std::int64_t count_instructions(const Context& context, const Kernel& kernel,
                                const Schedule& schedule, int lanes) {
  auto instructions = static_cast<std::int64_t>(count_statements(kernel));
  // A jump under a mask costs the compiler as much as many.
  for_each<Loop>(
      kernel, [&](const Loop& loop, std::int64_t) { instructions += loop.is_counted() ? 0 : 60; });
  for (const Chunk& chunk : schedule.chunks)
    instructions += chunk.length > 16 ? 64 : 24 * chunk.length;
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t) {
    const Stride stride = stride_along(context, access, schedule.axes.back());
    const bool is_whole = !access.index.indirect && (stride.elements == 0 || stride.is(1));
    if (!is_whole && schedule.place_of(access) == nullptr) instructions += 6 * lanes;
  });
  return instructions;
}

/// The functions that have no vector form, which the compiler first sees as a call for each lane.
std::int64_t count_lanewise_calls(const Context& context, const Kernel& kernel,
                                  const Schedule& schedule) {
  std::int64_t calls = 0;
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
    const Operation operation = compute.operation;
    if (schedule.varying[compute.result] && info(operation.op()).is_function &&
        !context.target.vector_math.contains(
            vector_math_symbol(operation.op(), operation.operands(), context.target.vector_bytes)))
      ++calls;
  });
  return calls;
}

/// Light work on long chunks only waits for memory, and transposing them would cost more than the
/// work. One thread at a time keeps memory evenly busy, and the compiler finds the vectors within
/// it.
bool is_better_untransposed(const Context& context, const Kernel& kernel,
                            const Schedule& schedule) {
  std::int64_t elements = 0;
  for (const Chunk& chunk : schedule.chunks) {
    if (static_cast<std::size_t>(chunk.length) * size_of(chunk.type) % 32 != 0) return false;
    elements += chunk.length;
  }
  return context.shape.exceeds_cache && context.allows_vectoriser &&
         cost_of_thread(kernel) <= 4 * static_cast<double>(elements);
}

/// A vector is gathered a lane at a time, which only arithmetic on it can repay.
bool is_mostly_gathers(const Kernel& kernel, const Schedule& schedule) {
  double gathers = 0;
  double accesses = 0;
  for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t runs) {
    accesses += static_cast<double>(runs);
    if (is_gather(access, schedule.varying)) gathers += static_cast<double>(runs);
  });
  return cost_of_thread(kernel) - accesses < 2 * gathers;
}

}  // namespace

Lanes choose_lanes(const Context& context, const Kernel& kernel, Schedule& schedule) {
  if (schedule.axes.empty() || has_trips_along(context, kernel, schedule.axes.back())) return {};
  Schedule vectorised = schedule;
  find_varying(context, kernel, vectorised);
  if (is_mostly_gathers(kernel, vectorised)) return {};
  find_chunks(context, kernel, {.longest = 64, .total_bytes = 1024, .stays_in_rows = true},
              vectorised);
  const int one = context.target.vector_bytes / narrowest_bytes(vector_types(kernel, vectorised));
  const Amount length = schedule.axes.back().extent;
  const std::int64_t extent = length.typical();
  const std::int64_t instructions = count_instructions(context, kernel, vectorised, one);
  if ((extent != 0 && extent < one) || instructions > most_instructions) return {};

  schedule = std::move(vectorised);
  if (is_better_untransposed(context, kernel, schedule)) return {.has_lanes = true};
  const auto is_wide = [](Type type) { return size_of(type) == 8; };
  const int widest = std::ranges::any_of(vector_types(kernel, schedule), is_wide) ? 8 : 4;
  const int registers = one * widest / context.target.vector_bytes;
  int vectors = vectors_in_flight(context, kernel);
  // Each lane is then a stream from memory, and a processor follows only so many.
  if (is_bound_by_strips(context, kernel, schedule)) vectors = 1;
  // All lanes wait for the slowest, so there are no more than fill four registers of each value.
  if (has_open_ended_loops(kernel)) vectors = std::min(vectors, 4 / registers);
  const std::int64_t for_each_vector =
      instructions * registers + 2 * count_lanewise_calls(context, kernel, schedule) * one;
  const auto is_too_many = [&] {
    return (extent != 0 && vectors * one > extent) ||
           2 * vectors * for_each_vector > most_instructions;
  };
  while (vectors > 1 && is_too_many()) --vectors;
  const int wide = vectors * one;
  const bool leaves_a_vector =
      wide > one && (extent == 0 || !length.is_fixed() || extent % wide >= one);
  return {wide, leaves_a_vector ? one : 1, true};
}

bool repays_vectors(const Context& context, const Kernel& kernel, const Schedule& schedule) {
  return !is_mostly_gathers(kernel, schedule) && !has_varying_loops(kernel) &&
         count_instructions(context, kernel, schedule, context.target.vector_bytes / 4) <=
             most_instructions / 4;
}

std::set<Type> vector_types(const Kernel& kernel, const Schedule& schedule) {
  std::set<Type> types;
  for_each_statement(kernel, kernel.body, [&](const Statement& statement, std::int64_t) {
    const auto* compute = statement.as<Compute>();
    const bool broadcasts = compute != nullptr && schedule.varying[compute->result];
    for (const ValueId use : uses_of(statement)) {
      if (broadcasts || schedule.varying[use]) types.insert(kernel.values[use].type);
    }
    if (broadcasts && compute->operation.op() == Op::instance) types.insert(Type::int64);
    if (const auto* loop = statement.as<Loop>()) {
      for (const Carried& carried : loop->carried)
        types.insert(kernel.values[carried.variable].type);
    }
    if (const auto* store = statement.as<Store>()) types.insert(kernel.values[store->value].type);
  });
  if (kernel.skips_failed) types.insert(Type::uint32);
  return types;
}

int bytes_of_a_truth(const Kernel& kernel, const Schedule& schedule, const std::set<Type>& types) {
  const IdVector<ValueId, bool> is_lone = find_lone_comparisons(kernel);
  std::int64_t lead_of_wide = 0;
  for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t runs) {
    const Op op = compute.operation.op();
    const std::size_t bytes = size_of(compute.operation.operands());
    if (!schedule.varying[compute.result] || (op != Op::select && !Operation::compares(op))) return;
    if (bytes > 1 && !is_lone[op == Op::select ? compute.slots[0] : compute.result])
      lead_of_wide += bytes == 8 ? runs : -runs;
  });
  return lead_of_wide > 0 ? 8 : narrowest_bytes(types);
}

int narrowest_bytes(const std::set<Type>& types) {
  const auto has = [&](std::size_t size) {
    return std::ranges::any_of(types, [&](Type type) { return size_of(type) == size; });
  };
  return has(4) || !has(8) ? 4 : 8;
}

}  // namespace codegraph::detail
