#include "split_accumulations.hpp"

#include <algorithm>

#include "reuse.hpp"
#include "teams.hpp"

namespace codegraph::detail {
namespace {

/// A scan's share is a chunk that both kinds of frame can move whole.
constexpr std::int64_t trips_of_a_scan_share = 32;

/// An accumulation that may be split. If its length varies, `trips` is the most.
struct Candidate {
  const Kernel& kernel;
  const Loop& loop;
  const Accumulation& accumulation;
  std::int64_t threads;
  std::int64_t trips;

  bool is_nest() const { return contains<Loop>(kernel, loop.body); }
  double trip_cost() const { return cost_of(kernel, loop.body); }
};

/// A little fewer, if that leaves no trips over.
LoopSplit evenly(LoopSplit split, std::int64_t trips) {
  for (std::int64_t pieces = split.pieces; 4 * pieces > 3 * split.pieces; --pieces) {
    if (trips % (pieces * split.lanes) == 0) return {pieces, split.lanes, split.keeps_length};
  }
  return split;
}

std::optional<LoopSplit> plan_for_gpu(const Context& context, const Candidate& one) {
  constexpr std::int64_t wanted_threads = 262'144;
  if (one.accumulation.is_scan) {
    if (one.threads >= 4096 || one.trips < 8 * trips_of_a_scan_share) return std::nullopt;
    return LoopSplit{.pieces = one.trips / trips_of_a_scan_share, .keeps_length = true};
  }
  const std::int64_t team =
      one.is_nest() || find_reuse(context, one.kernel) ? 1 : plan_team(context, one.kernel).size;
  if (4 * one.threads * team > wanted_threads) return std::nullopt;
  // A share must be worth its place in memory, and all of them another launch.
  const auto least_trips =
      team * static_cast<std::int64_t>(std::clamp(64 / one.trip_cost(), 1.0, 16.0));
  const std::int64_t pieces =
      std::min(wanted_threads / (one.threads * team), one.trips / least_trips);
  const double serial_cost =
      one.trip_cost() * static_cast<double>(one.trips) / static_cast<double>(team);
  if (pieces < 4 || serial_cost < 512) return std::nullopt;
  return evenly({pieces}, one.trips);
}

/// Whether lanes would read adjacent elements along the loop, but not along any axis.
bool is_adjacent_only_along_loop(const Context& context, const Candidate& one) {
  const Schedule schedule = order_axes(context, one.kernel, context.target.vector_bytes / 4);
  const auto jumps_along = [&](const Axis& axis) {
    const IdVector<ValueId, bool> varying = varying_along(context, one.kernel, axis);
    bool found = false;
    for_each_access(one.kernel, one.loop.body, [&](const Access& access, bool, std::int64_t) {
      found = found || jumps(context, access, axis, varying);
    });
    return found;
  };
  return !jumps_along({one.loop.counter}) && jumps_along(schedule.axes.back());
}

/// Whether the threads walk down the columns of a matrix too large for the cache, once.
bool walks_down_columns(const Context& context, const Candidate& one) {
  constexpr std::int64_t cached_bytes = std::int64_t{8} << 20U;
  bool found = false;
  for_each_access(one.kernel, one.loop.body, [&](const Access& access, bool, std::int64_t) {
    const auto bytes =
        static_cast<std::int64_t>(context.program.buffers[access.buffer].element_bytes());
    const std::int64_t stride = access.index.stride(one.loop.counter).typical();
    found = found || (stride >= one.threads && one.trips > cached_bytes / bytes / one.threads);
  });
  return found && one.kernel.axes.size() == 1;
}

std::optional<LoopSplit> plan_for_cpu(const Context& context, const Candidate& one) {
  constexpr std::int64_t wanted_tasks = 64;
  const std::int64_t lanes = context.target.vector_bytes;  // Four vectors of float32.
  if (one.trip_cost() * static_cast<double>(one.trips) * static_cast<double>(one.threads) <
          16'384 ||
      find_reuse(context, one.kernel))
    return std::nullopt;
  const bool is_narrow = one.threads < lanes / 2;
  if (one.accumulation.is_scan) {
    if (!is_narrow || one.trips < 8 * lanes * trips_of_a_scan_share / 4) return std::nullopt;
    return LoopSplit{.pieces = one.trips / trips_of_a_scan_share, .keeps_length = true};
  }
  if (one.is_nest()) {
    return is_narrow ? std::optional(evenly({std::min(one.trips, wanted_tasks * lanes)}, one.trips))
                     : std::nullopt;
  }
  // A few rows at a time are as many streams as the processor can follow, and as its first cache
  // has ways for.
  const std::int64_t rows_of_a_band = std::max(context.target.vector_bytes / 4, 8);
  if (!is_narrow && one.trips >= 16 * rows_of_a_band && walks_down_columns(context, one)) {
    return evenly({.pieces = one.trips / rows_of_a_band, .keeps_length = true}, one.trips);
  }
  if (one.trips < 4 * lanes || (!is_narrow && !is_adjacent_only_along_loop(context, one)))
    return std::nullopt;
  const std::int64_t pieces = std::min(wanted_tasks / one.threads, one.trips / (128 * lanes));
  return evenly({std::max<std::int64_t>(pieces, 1), lanes}, one.trips);
}

class Splitter {
 public:
  Splitter(ProgramData& program, const Target& target, const Settings& settings,
           const CallShape& shape)
      : program_(program), context_(program, target, settings, shape) {}

  /// The kernels that, run in order, do what one of a stage's does.
  std::vector<Kernel> split(const Stage& stage, Kernel kernel) {
    stage_cost_ = 0;
    for (const Kernel& one : stage.kernels)
      stage_cost_ += cost_of_thread(one) * static_cast<double>(one.threads());
    std::vector<Kernel> sequence;
    split(std::move(kernel), sequence);
    return sequence;
  }

 private:
  /// Adds to `sequence` the kernels that, run in order, do what this one does.
  void split(Kernel kernel, std::vector<Kernel>& sequence) {
    for (std::size_t at = 0; at < kernel.body.size() && is_worth_a_look(kernel); ++at) {
      std::vector<Kernel> pieces = split_at(kernel, at);
      if (pieces.empty()) continue;
      for (Kernel& piece : pieces) split(std::move(piece), sequence);
      return;
    }
    sequence.push_back(std::move(kernel));
  }

  /// Nothing, if the statement is better left as it is.
  std::vector<Kernel> split_at(const Kernel& kernel, std::size_t statement) {
    const Loop* loop = kernel.body[statement].as<Loop>();
    const std::optional<Accumulation> accumulation =
        loop != nullptr ? find_free_accumulation(context_, kernel, *loop) : std::nullopt;
    if (!accumulation) return {};
    const bool is_cpu = context_.target.language == Language::cpp;
    const Candidate candidate{kernel, *loop, *accumulation, kernel.threads(),
                              kernel.extent(loop->counter)};
    if (loop->varying) {
      // One block would still be on the longest thread when all the others had finished.
      constexpr std::int64_t longest_share = 4096;
      const double longest_cost = candidate.trip_cost() * static_cast<double>(candidate.trips);
      const std::span<const Statement> before = std::span(kernel.body).first(statement);
      const bool has_stragglers = candidate.trips > 4 * longest_share &&
                                  64 * longest_cost > stage_cost_ && kernel.axes.size() == 1;
      if (is_cpu || !has_stragglers || !has_table_of_trips(kernel, *loop) ||
          accumulation->is_scan || contains<Loop>(kernel, before))
        return {};
      return split_varying_loop(program_, kernel, statement, *accumulation, longest_share);
    }
    const std::optional<LoopSplit> plan =
        (is_cpu ? plan_for_cpu : plan_for_gpu)(context_, candidate);
    if (!plan || plan->pieces * plan->lanes < 2 || repeats_too_much(kernel, statement, *plan))
      return {};
    return split_loop(program_, kernel, statement, *accumulation, *plan);
  }

  bool has_table_of_trips(const Kernel& kernel, const Loop& loop) const {
    return contains<Load>(kernel, kernel.body, [&](const Load& load) {
      return loop.varying && load.result == loop.varying->count &&
             program_.buffers[load.from.buffer].storage == Storage::table;
    });
  }

  bool is_worth_a_look(const Kernel& kernel) const {
    return kernel.is_box() && !batch_is_enough(context_, kernel) &&
           find_loops_of_a_block(context_, kernel).empty();
  }

  /// Every share does again what comes before the loop.
  static bool repeats_too_much(const Kernel& kernel, std::size_t statement, LoopSplit plan) {
    const std::span<const Statement> body = kernel.body;
    const double repeated =
        cost_of(kernel, body.first(statement)) * static_cast<double>(plan.pieces * plan.lanes);
    return repeated > 8 * cost_of(kernel, body.subspan(statement, 1));
  }

  ProgramData& program_;
  Context context_;
  double stage_cost_ = 0;
};

}  // namespace

void split_accumulations(ProgramData& program, const Target& target, const Settings& settings,
                         const CallShape& shape) {
  Splitter splitter(program, target, settings, shape);
  replace_kernels(program, [&](const Stage& stage, Kernel kernel) {
    return splitter.split(stage, std::move(kernel));
  });
}

}  // namespace codegraph::detail
