#include "expose_reuse.hpp"

#include <algorithm>

#include <codegraph/ir/rewriter.hpp>

#include "reuse.hpp"

namespace codegraph::detail {
namespace {

/// The load of a loop's trips, if they are affine in the axes and the loop has no effects.
const Load* find_affine_trips(const ProgramData& program, const Kernel& kernel, const Loop& loop) {
  const auto is_open_ended = [](const Loop& inner) { return !inner.is_counted() || inner.varying; };
  if (!loop.varying || contains<Store>(kernel, loop.body) || contains<Guard>(kernel, loop.body) ||
      contains<Loop>(kernel, loop.body, is_open_ended))
    return nullptr;
  for (const Statement& statement : kernel.body) {
    const Load* load = statement.as<Load>();
    if (load == nullptr || load->result != loop.varying->count) continue;
    const bool is_by_turn = kernel.turn && load->from.index.stride(*kernel.turn) != 0;
    return program.buffers[load->from.buffer].storage == Storage::integers && !is_by_turn ? load
                                                                                          : nullptr;
  }
  return nullptr;
}

class TripLeveller : public Rewriter {
 public:
  TripLeveller(const Kernel& kernel, KernelBuilder& builder, const ProgramData& program)
      : Rewriter(kernel, builder), program_(program) {}

 private:
  void copy_loop(const Loop& loop) override {
    const Load* trips = find_affine_trips(program_, source(), loop);
    if (trips == nullptr) {
      Rewriter::copy_loop(loop);
      return;
    }
    const Amount& longest = source().extents[loop.counter];
    Index skipped{longest};
    skipped.add(trips->from.index, -1);
    const bool skips_first = ends_together(loop, skipped);
    const auto integer = [&](Index index) {
      return builder().load(Type::int32, {trips->from.buffer, std::move(index)});
    };
    const ValueId limit = integer(translate(skips_first ? skipped : trips->from.index));

    std::vector<ValueId> carried = initial_values(loop);
    Index trip = along(builder().begin_loop(longest, carried));
    const ValueId counts = skips_first ? builder().apply(Op::le, {limit, integer(trip)})
                                       : builder().apply(Op::lt, {integer(trip), limit});
    if (skips_first) trip.add(translate(skipped), -1);
    bind(loop.counter, trip);
    std::vector<ValueId> after = carried;
    copy_trip(loop, after);
    for (std::size_t at = 0; at < carried.size(); ++at)
      carried[at] = builder().apply(Op::select, {counts, after[at], carried[at]});
    builder().end_loop(carried);
    bind(loop, carried);
  }

  /// Whether the threads have more operands in common when their last trips coincide.
  bool ends_together(const Loop& loop, const Index& skipped) const {
    std::ptrdiff_t saved = 0;
    for_each_access(source(), loop.body, [&](const Access& access, bool, std::int64_t) {
      Index shifted = access.index;
      shifted.add(skipped, -access.index.stride(loop.counter));
      saved += std::ssize(access.index.terms) - std::ssize(shifted.terms);
    });
    return saved > 0;
  }

  const ProgramData& program_;
};

/// Copies a kernel up to its first loop and stores what that ends with, or loads that and goes on.
class LoopDivider : public Rewriter {
 public:
  LoopDivider(const Kernel& kernel, KernelBuilder& builder, const Loop& loop,
              std::span<const BufferId> results, bool runs_loop)
      : Rewriter(kernel, builder), loop_(loop), results_(results), runs_loop_(runs_loop) {}

 private:
  void copy_loop(const Loop& loop) override {
    if (&loop != &loop_ || runs_loop_) Rewriter::copy_loop(loop);
    if (&loop != &loop_) return;
    std::vector<ValueId> values;
    for (const Carried& carried : loop.carried) {
      const Access place{results_[values.size()], translate(source().thread_number())};
      if (runs_loop_) builder().store(place, translate(carried.variable));
      values.push_back(runs_loop_ ? translate(carried.variable)
                                  : builder().load(source().values[carried.variable].type, place));
    }
    bind(loop, values);
  }

  void store(Access to, ValueId value) override {
    if (!runs_loop_) Rewriter::store(std::move(to), value);
  }

  const Loop& loop_;
  std::span<const BufferId> results_;
  bool runs_loop_;
};

class Exposer {
 public:
  Exposer(ProgramData& program, const Target& target, const Settings& settings,
          const CallShape& shape)
      : program_(program), context_(program, target, settings, shape) {}

  /// Kernels that, run in order, do what this one does.
  std::vector<Kernel> reshape(Kernel kernel) {
    if (is_guarded(kernel) || kernel.width || count_loops(kernel) == 0 ||
        context_.settings.tiles.tiling == Tiling::never)
      return {std::move(kernel)};
    const auto can_level = [&](const Loop& loop) {
      return find_affine_trips(program_, kernel, loop) != nullptr;
    };
    if (contains<Loop>(kernel, kernel.body, can_level)) {
      Kernel level = rewrite<TripLeveller>(kernel, program_);
      if (loads_stay_inside(context_, level) &&
          (gains_lanes(kernel, level) || is_first_loop_tiled(level)))
        kernel = std::move(level);
    }
    std::vector<Kernel> kernels;
    while (count_loops(kernel) > 1 && is_first_loop_tiled(kernel)) {
      std::vector<BufferId> results;
      const Loop& loop = first_loop(kernel);
      results.reserve(loop.carried.size());
      for (const Carried& carried : loop.carried) {
        results.push_back(add_temporary(program_, "totals", kernel.values[carried.variable].type,
                                        kernel.points(), kernel.per_instance));
      }
      kernels.push_back(rewrite<LoopDivider>(kernel, loop, results, true));
      kernel = rewrite<LoopDivider>(kernel, loop, results, false);
    }
    kernels.push_back(std::move(kernel));
    return kernels;
  }

 private:
  static bool is_counted_loop(const Statement& statement) {
    return statement.as<Loop>() != nullptr && statement.as<Loop>()->is_counted();
  }
  static std::ptrdiff_t count_loops(const Kernel& kernel) {
    return std::ranges::count_if(kernel.body, is_counted_loop);
  }
  static const Loop& first_loop(const Kernel& kernel) {
    return *std::ranges::find_if(kernel.body, is_counted_loop)->as<Loop>();
  }

  bool gains_lanes(const Kernel& kernel, const Kernel& level) const {
    if (context_.target.language != Language::cpp) return false;
    const Axis lanes = order_axes(context_, kernel, context_.target.vector_bytes / 4).axes.back();
    const IdVector<ValueId, bool> varying = varying_along(context_, level, lanes);
    return has_trips_along(context_, kernel, lanes) &&
           !contains<Load>(level, first_loop(level).body, [&](const Load& load) {
             return jumps(context_, load.from, lanes, varying);
           });
  }

  /// Were it a kernel of its own.
  bool is_first_loop_tiled(const Kernel& kernel) const {
    if (count_loops(kernel) == 1) return find_reuse(context_, kernel).has_value();
    const Loop& loop = first_loop(kernel);
    const std::vector<BufferId> anywhere(loop.carried.size());
    return !contains<Store>(kernel, loop.body) &&
           find_reuse(context_, rewrite<LoopDivider>(kernel, loop, anywhere, true));
  }

  ProgramData& program_;
  Context context_;
};

}  // namespace

void expose_reuse(ProgramData& program, const Target& target, const Settings& settings,
                  const CallShape& shape) {
  Exposer exposer(program, target, settings, shape);
  replace_kernels(program, [&](const Stage& /*stage*/, Kernel kernel) {
    return exposer.reshape(std::move(kernel));
  });
}

}  // namespace codegraph::detail
