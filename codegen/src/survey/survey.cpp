#include <codegraph/codegen/survey.hpp>

#include <algorithm>
#include <cmath>

#include "cpu_lanes.hpp"
#include "fold/fold_plan.hpp"
#include "matrix_units.hpp"
#include "prepare.hpp"
#include "survey/part_survey.hpp"
#include "teams.hpp"
#include "tile_shapes.hpp"

namespace codegraph::detail {
namespace {

constexpr double sector_bytes = 32;

/// Of the trips of a loop that the data ends: a typical thread's, over those of the longest of
/// many.
constexpr double typical_share_of_trips = 0.4;

/// A tile's inner loop leaves some of the arithmetic's slots to loads and to counting.
constexpr double tile_efficiency = 0.85;

Mix scaled(const Mix& mix, double factor) {
  Mix result;
  result.add(mix, factor);
  return result;
}

class Surveyor {
 public:
  Surveyor(const Context& context, std::span<const std::int64_t> sizes)
      : context_(context),
        extents_(context.program, sizes),
        is_cpu_(context.target.language == Language::cpp),
        block_(context.settings.block > 0 ? context.settings.block : usual_block) {}

  Demand survey() && {
    const ProgramData& program = context_.program;
    const IdVector<StageId, double> runs = extents_.runs();
    std::set<BufferId> used;
    for (const StageId id : program.stages.ids()) {
      const Stage& stage = program.stages[id];
      LaunchDemand launch{runs[id], stage.per_instance(), 0,
                          extents_.traffic(stage, is_cpu_ ? line_bytes : sector_bytes)};
      for (const Kernel& kernel : stage.kernels) {
        extents_.for_each_statement(kernel, kernel.body, [&](const Statement& one, double times) {
          const auto* compute = one.as<Compute>();
          launch.cost += extents_.threads(kernel) * times *
                         (compute != nullptr ? info(compute->operation.op()).cost : 1);
        });
        if (!program.fold) launch.parts.push_back(survey_kernel(kernel, stage));
        demand_.is_guarded = demand_.is_guarded || is_guarded(kernel);
      }
      launch.straying = straying_share(stage);
      demand_.launches.push_back(std::move(launch));
      if (program.fold) survey_fold();
      for (const auto& [buffer, bytes] : extents_.touched(stage)) used.insert(buffer);
    }
    for (const BufferId id : used) {
      Footprint& all = demand_.working_set;
      (program.buffers[id].is_shared() ? all.shared : all.read) += extents_.bytes_of(id);
    }
    return std::move(demand_);
  }

 private:
  PartDemand survey_kernel(const Kernel& kernel, const Stage& stage) {
    if (const std::vector<const Loop*> loops = find_loops_of_a_block(context_, kernel);
        !loops.empty()) {
      Kernel of_a_lane = kernel;
      for (const Loop* loop : loops) of_a_lane.extents[loop->counter] = 1;
      return count(of_a_lane, Schedule(), nullptr, 1);
    }
    if (const std::optional<Reuse> reuse = find_reuse(context_, kernel)) {
      demand_.is_tiled = true;
      const std::optional<TileShape> shape =
          is_cpu_ ? shape_for_cpu(context_, kernel, *reuse)
                  : shape_for_gpu(context_, kernel, *reuse, context_.target.shared_bytes, 0);
      if (shape) return survey_tiles(kernel, *reuse, *shape);
    }
    demand_.is_tiled = demand_.is_tiled || is_stencil(kernel);
    return is_cpu_ ? survey_vectors(kernel, stage) : survey_warps(kernel);
  }

  /// An access keeps to its stretch if the outermost axis takes it through most of its array.
  double straying_share(const Stage& stage) const {
    double all = 0;
    double straying = 0;
    for (const Kernel& kernel : stage.kernels) {
      for_each_access(kernel, [&](const Access& access, bool /*is_store*/, std::int64_t runs) {
        const Buffer& buffer = context_.program.buffers[access.buffer];
        if (!buffer.is_writable() || buffer.is_shared()) return;
        const double span = kernel.axes.empty() || access.index.indirect
                                ? 0
                                : extents_.of(access.index.stride(kernel.axes.front())) *
                                      extents_.of(kernel.extents[kernel.axes.front()]);
        const double times = extents_.threads(kernel) * static_cast<double>(runs);
        all += times;
        if (span <= extents_.of(buffer.length()) / 2) straying += times;
      });
    }
    return all > 0 ? straying / all : 0;
  }

  static bool is_stencil(const Kernel& kernel) {
    std::set<Access> alike;
    return kernel.axes.size() > 1 && contains<Load>(kernel, kernel.body, [&](const Load& load) {
             return load.from.index.terms.size() > 1 &&
                    !alike.insert({load.from.buffer, {.terms = load.from.index.terms}}).second;
           });
  }

  PartDemand count(const Kernel& kernel, const Schedule& schedule, const Axis* along,
                   double uniform_share) const {
    const PartSurvey survey(context_, extents_, kernel, schedule, along);
    PartDemand part{.lanes = extents_.threads(kernel), .chain = survey.longest_chain(kernel.body)};
    survey.count(kernel.body, 1, uniform_share, part);
    if (has_open_ended_loops(kernel) && context_.program.open_sizes == 0)
      part.single_share = typical_share_of_trips;
    return part;
  }

  double lanes_of_a_vector(const Kernel& kernel) const {
    const auto is_narrow = [](const Value& value) { return value.type == Type::float32; };
    return context_.target.vector_bytes /
           (std::ranges::any_of(kernel.values, is_narrow) ? 4.0 : 8.0);
  }

  PartDemand survey_vectors(const Kernel& kernel, const Stage& stage) const {
    Schedule schedule = order_axes(context_, kernel, context_.target.vector_bytes / 4);
    const Lanes lanes =
        is_slight(context_, kernel, stage) ? Lanes() : choose_lanes(context_, kernel, schedule);
    // With one lane of many, the compiler finds the vectors inside a thread.
    if (lanes.wide == 1 && lanes.has_lanes) {
      const PartDemand part = count(kernel, schedule, nullptr, 1);
      return {.lanes = part.lanes, .work = scaled(part.work, 2 / lanes_of_a_vector(kernel))};
    }
    if (lanes.wide == 1) return count(kernel, schedule, nullptr, 1);

    const double vector = context_.target.vector_bytes /
                          static_cast<double>(narrowest_bytes(vector_types(kernel, schedule)));
    PartDemand part = count(kernel, schedule, &schedule.axes.back(), vector / lanes.wide);
    part.together = lanes.wide;
    part.vector = vector;
    part.row = extents_.of(schedule.axes.back().extent);
    part.unforeseen_lines = PartSurvey(context_, extents_, kernel, schedule, &schedule.axes.back())
                                .unforeseen_lines(lanes.wide);
    return part;
  }

  PartDemand survey_warps(const Kernel& kernel) const {
    Schedule schedule = order_axes(context_, kernel, 1);
    const Team team = plan_team(context_, kernel);
    if (team.size == 1) {
      find_chunks(context_, kernel,
                  {.longest = 256, .total_bytes = context_.target.shared_bytes / 64}, schedule);
      PartDemand part =
          count(kernel, schedule, schedule.axes.empty() ? nullptr : &schedule.axes.back(), 1);
      part.together = block_;
      return part;
    }
    const Loop& loop = *team.loops.front();
    const Axis along =
        team.is_adjacent || schedule.axes.empty() ? Axis{loop.counter} : schedule.axes.back();
    PartDemand part = count(kernel, schedule, &along, 1);
    const double size = team.size;
    part.lanes *= size;
    part.together = std::max<double>(block_, team.least_block());
    part.work = scaled(part.work, 1 / size);
    part.gathers /= size;
    part.chain = scaled(part.chain, 1 / size);
    if (!team.keeps_order) {
      // Their totals meet in a tree.
      part.work[Work::transposed_access] += std::log2(size);
      return part;
    }
    // Every member takes each term from another lane, and runs the whole chain.
    const PartSurvey survey(context_, extents_, kernel, schedule, nullptr);
    for (const Loop* shared : team.loops) {
      const TripHalves halves = halve_trip(kernel, *shared);
      const double trips = extents_.trips(kernel, *shared);
      survey.count(halves.chain, trips, 1, part);
      part.work[Work::near_access] += trips * bytes_of(kernel, halves.passed) / 4;
      part.chain.add(survey.longest_chain(halves.chain), trips);
    }
    return part;
  }

  /// A lane is a thread on a CPU, and on a GPU all the threads that it keeps in registers.
  PartDemand survey_tiles(const Kernel& kernel, const Reuse& reuse, const TileShape& shape) const {
    const Schedule plain;
    const PartSurvey survey(context_, extents_, kernel, plain, nullptr);
    const double trips = extents_.trips(kernel, *reuse.loop);
    const double held = shape.register_rows * shape.register_columns;
    PartDemand part;
    const double rate = find_product_sum(context_, kernel, reuse, shape) ? 2 : 1;
    survey.count(reuse.core, trips / tile_efficiency / rate, 1, part);
    survey.count(statements_after(kernel, reuse), 1, 1, part);

    const auto words = [&](const Reuse::Side& side) {
      return bytes_of(kernel, side.operands) / 4.0;
    };
    const double rows = reuse.rows.axis ? extents_.of(kernel.extents[*reuse.rows.axis]) : 1;
    const double columns = extents_.of(kernel.extents[reuse.columns.counter()]);
    const double staged = words(reuse.rows) / std::min<double>(shape.columns, columns) +
                          words(reuse.columns) / std::min<double>(shape.rows, rows);
    part.work[Work::transposed_access] += trips * staged;
    const auto waste = [](double length, double piece) {
      return std::ceil(length / piece) * piece / std::max(length, 1.0);
    };
    if (is_cpu_) {
      part.vector = lanes_of_a_vector(kernel);
      part.together = part.vector;
      part.row = part.vector;
      part.lanes = extents_.threads(kernel) * waste(rows, shape.register_rows) *
                   waste(columns, shape.register_columns);
      part.pieces = part.lanes / held;
      return part;
    }
    // Shared memory is read four words at a time.
    const double read = words(reuse.rows) / shape.register_columns +
                        words(reuse.columns) / shape.register_rows + words(reuse.common) / held;
    part.work[Work::near_access] += trips * read / 4;
    part.work = scaled(part.work, held);
    part.chain = scaled(survey.longest_chain(reuse.core), trips);
    part.chain[Work::scattered_access] += std::ceil(trips / shape.depth);
    part.lanes =
        extents_.threads(kernel) * waste(rows, shape.rows) * waste(columns, shape.columns) / held;
    part.together = shape.block();
    return part;
  }

  /// Completes the last launch, and adds those of the later levels.
  void survey_fold() {
    const FoldParts parts(context_);
    const Schedule plain;
    const Axis& along = parts.lanes_are_rows && parts.kept ? *parts.kept : parts.folded;
    PartDemand part = count(parts.terms, plain, &along, 1);
    const PartDemand combining = count(parts.combine, plain, nullptr, 1);
    const bool is_scan = parts.fold.is_scan();
    part.work.add(combining.work, is_scan ? 3 : 1);
    if (!is_scan) part.work[Work::near_access] -= static_cast<double>(parts.members.size());
    if (!parts.lanes_are_rows) part.work[Work::transposed_access] += is_scan ? 1.5 : 0.25;
    part.chain = {};

    LaunchDemand& first = demand_.launches.back();
    first.cost += cost_of_thread(parts.combine) * part.lanes;
    if (is_cpu_) {
      part.together = part.vector = lanes_of_a_vector(parts.terms);
      part.row = extents_.of(along.extent);
      first.parts = {part};
      return;
    }
    const GpuFoldPlan plan = plan_gpu_fold(context_, parts);
    const double length = extents_.of(parts.folded.extent);
    const double team = plan.lanes_of_a_piece();
    const double each =
        std::max(std::min(length, static_cast<double>(plan.first_span)) / team, 1.0);
    part.lanes /= each;
    part.work = scaled(part.work, each);
    part.chain = scaled(combining.chain, std::log2(each * team));
    part.together = plan.block;
    first.parts = {part};

    double levels = plan.way == GpuFoldPlan::Way::look_back ? 1 : 0;
    if (plan.way != GpuFoldPlan::Way::look_back && length > static_cast<double>(plan.first_span)) {
      levels = std::ceil(std::log(length / static_cast<double>(plan.first_span)) /
                         std::log(static_cast<double>(plan.span)));
    }
    if (is_scan && plan.way == GpuFoldPlan::Way::threads) levels = 2 * levels + 1;
    if (levels > 0) demand_.launches.push_back({levels, false, 0, {}, {{.chain = part.chain}}});
  }

  const Context& context_;
  Extents extents_;
  bool is_cpu_;
  double block_;
  Demand demand_;
};

}  // namespace

Demand survey(const ProgramData& program, const Target& target, const Settings& settings,
              const CallShape& shape, std::span<const std::int64_t> sizes) {
  const StandardArithmetic arithmetic;
  const ProgramData prepared = prepare(program, target, settings, shape);
  return Surveyor(Context(prepared, target, settings, shape), sizes).survey();
}

}  // namespace codegraph::detail
