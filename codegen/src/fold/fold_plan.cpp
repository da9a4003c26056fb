#include "fold/fold_plan.hpp"

#include <algorithm>
#include <bit>

#include <codegraph/error.hpp>

#include "teams.hpp"

namespace codegraph::detail {
namespace {

/// The loads that move along an axis, and those of them that jump.
struct Movement {
  int loads = 0;
  int jumps = 0;
  std::int64_t bytes = 0;
};

Movement movement_along(const Context& context, const Kernel& kernel, const Axis& axis) {
  const IdVector<ValueId, bool> varying = varying_along(context, kernel, axis);
  Movement movement;
  for_each<Load>(kernel, [&](const Load& load, std::int64_t) {
    const Buffer& buffer = context.program.buffers[load.from.buffer];
    if (!buffer.has_memory() || !varying[load.result]) return;
    ++movement.loads;
    movement.jumps += jumps(context, load.from, axis, varying) ? 1 : 0;
    movement.bytes += static_cast<std::int64_t>(buffer.element_bytes());
  });
  return movement;
}

int power_of_two_from_one(std::int64_t wanted, int most) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::clamp<std::int64_t>(wanted, 1, most))));
}

const Fold& fold_of(const ProgramData& program) {
  if (!program.fold) throw InternalError("a program that is no fold is scheduled as one");
  return *program.fold;
}

}  // namespace

FoldParts::FoldParts(const Context& context)
    : fold(fold_of(context.program)),
      terms(context.program.stages[StageId()].kernels[0]),
      combine(context.program.stages[StageId()].kernels[1]),
      folded{terms.axes.back(), terms.extents[terms.axes.back()]} {
  for_each<Store>(terms, [&](const Store& store, std::int64_t) {
    results.push_back(store.to);
    members.push_back(terms.values[store.value].type);
  });
  for_each<Load>(terms, [&](const Load& load, std::int64_t runs) {
    const Index& index = load.from.index;
    if (runs == 1 && context.program.buffers[load.from.buffer].has_memory() && !index.indirect &&
        stride_along(context, load.from, folded).is(1) && index.terms.size() <= terms.axes.size())
      streams.push_back(load.from);
  });
  const Movement along_row = movement_along(context, terms, folded);
  loaded_bytes = along_row.bytes;
  if (terms.axes.size() == 1) return;

  // If neither way jumps, rows are better: their lanes share what they load, and never combine.
  kept = Axis{terms.axes.front(), terms.extents[terms.axes.front()]};
  lanes_are_rows = folded.extent.typical() < warp ||
                   movement_along(context, terms, *kept).jumps <= along_row.jumps;
}

BufferId FoldParts::pieces() const {
  if (!fold.pieces) throw InternalError("a fold has nowhere to keep its pieces");
  return *fold.pieces;
}

std::int64_t FoldParts::term_bytes() const {
  const auto widest = std::ranges::max(members | std::views::transform(size_of));
  return static_cast<std::int64_t>(widest * members.size());
}

int FoldParts::unrolled(int most) const {
  constexpr std::int64_t most_cost = 512;
  return power_of_two_from_one(
      most_cost / static_cast<std::int64_t>(cost_of_thread(terms) + cost_of_thread(combine)), most);
}

std::optional<std::string> operand_text(const ProgramData& program, const Load& load) {
  const std::vector<BufferId>& operands = fold_of(program).operands;
  const auto member = std::ranges::find(operands, load.from.buffer);
  if (member == operands.end()) return std::nullopt;
  return (load.from.index.offset == Fold::left ? "left." : "right.") +
         member_name(static_cast<std::size_t>(member - operands.begin()));
}

int GpuFoldPlan::lanes_of_a_piece() const {
  if (way == Way::look_back) return block;
  return way == Way::warps ? warp : 1;
}

GpuFoldPlan plan_gpu_fold(const Context& context, const FoldParts& parts) {
  using Way = GpuFoldPlan::Way;
  // Where a thread's terms are adjacent, a long piece would leave its neighbours' lines too far
  // off.
  const int block = context.settings.block > 0 ? context.settings.block : GpuFoldPlan().block;
  if (parts.lanes_are_rows) return {.block = block, .first_span = 256, .span = 32};
  if (context.dialect.from_lane.empty()) return {.block = block, .first_span = 16, .span = 16};

  // Each lane has as much on its way from memory as its registers will hold.
  constexpr std::int64_t bytes_of_a_lane = 256;
  constexpr int run = 4 * warp;
  const int rounds = power_of_two_from_one(
      std::min<std::int64_t>(bytes_of_a_lane / (4 * parts.term_bytes()), parts.unrolled(64) / 4),
      16);
  if (!parts.fold.is_scan()) {
    return {.way = Way::warps,
            .block = std::max(block, warp),
            .rounds = rounds,
            .first_span = rounds * run,
            .span = rounds * run};
  }
  // One warp combines the totals of a block's runs.
  const int warps = std::min(warp / rounds, 8);
  return {.way = Way::look_back,
          .block = warps * warp,
          .rounds = rounds,
          .first_span = warps * rounds * run,
          .span = warp};
}

void add_pieces(ProgramData& program, const Target& target, const Settings& settings,
                const CallShape& shape) {
  const Context context(program, target, settings, shape);
  const FoldParts parts(context);
  Amount pieces = most_cpu_pieces;
  std::int64_t words = (parts.term_bytes() + 7) / 8;
  if (target.language != Language::cpp) {
    const GpuFoldPlan plan = plan_gpu_fold(context, parts);
    // A row of one piece needs none, and each level has a sixteenth of the last at most.
    const Amount further = quotient(parts.folded.extent - 1, plan.first_span);
    pieces = parts.rows() * 2 * further + 1;
    // There, half of each word says whether the other half has been written.
    if (plan.way == GpuFoldPlan::Way::look_back) words = parts.term_bytes() / 4;
  }
  Fold fold = parts.fold;
  fold.pieces = add_temporary(program, "pieces", Type::uint64, pieces * words);
  program.fold = std::move(fold);
}

}  // namespace codegraph::detail
