#include "prepare.hpp"

#include <algorithm>

#include <codegraph/ir/transforms.hpp>

#include "expose_reuse.hpp"
#include "fold/fold_plan.hpp"
#include "pair_sines.hpp"
#include "pair_sweeps.hpp"
#include "schedule.hpp"
#include "share_rows.hpp"
#include "spell_out.hpp"
#include "split_accumulations.hpp"
#include "stencils.hpp"

namespace codegraph::detail {
namespace {

/// An instance with no kernel wider than this cannot fill a warp or a few vectors by itself.
constexpr std::int64_t most_threads_to_fuse = 32;

/// As one thread, an instance stops at the first guard that fails, and need not check them all in
/// one pass and store in another. A CPU can afford that up to this cost.
constexpr double most_guarded_cost_to_fuse = 16'384;

void fuse_small_instance(ProgramData& program, const Target& target) {
  Stage* stage = sole_stage(program);
  if (stage == nullptr) return;
  std::int64_t widest = 0;
  double cost = 0;
  for (const Kernel& kernel : stage->kernels) {
    if (!kernel.is_box() || !kernel.points().is_fixed()) return;
    widest = std::max(widest, kernel.threads());
    cost += cost_of_thread(kernel) * static_cast<double>(kernel.threads());
  }
  const bool stops_early =
      target.language == Language::cpp && has_guards(program) && cost <= most_guarded_cost_to_fuse;
  if (widest <= most_threads_to_fuse || stops_early)
    stage->kernels = {fuse_kernels(program, *stage)};
}

/// The few fields of a record share their indices and their cache line. A GPU's neighbouring lanes
/// share those anyway, but a CPU would pass over its data once for each field.
void jam_short_axis(const Context& context, Kernel& kernel) {
  constexpr std::int64_t most_fields = 4;
  constexpr std::size_t most_statements = 100;
  if (kernel.axes.size() < 2 || kernel.threads() < 1024 ||
      count_statements(kernel) > most_statements)
    return;
  const Axis last{kernel.axes.back(), kernel.extents[kernel.axes.back()]};
  if (last.extent.is_fixed() && last.extent.fixed() <= most_fields && kernel.conditions.empty() &&
      !is_steered_by_data(kernel) && !has_trips_along(context, kernel, last))
    kernel = jam_axis(kernel, kernel.axes.back());
}

/// The passes that change which thread does what.
void reshape_threads(ProgramData& program, const Target& target, const Settings& settings,
                     const CallShape& shape) {
  if (settings.packs_inputs) {
    program = pack_inputs(std::move(program));
  } else {
    if (shape.batched) fuse_small_instance(program, target);
    pair_sweeps(program, target, settings, shape);
    expose_reuse(program, target, settings, shape);
    share_rows(program, target, settings, shape);
    split_accumulations(program, target, settings, shape);
  }
  program = sequence_effects(std::move(program));
  const Context context(program, target, settings, shape);
  for (Stage& stage : program.stages) {
    for (Kernel& kernel : stage.kernels) {
      if (target.language == Language::cpp) jam_short_axis(context, kernel);
    }
    share_neighbours(context, stage);
  }
}

}  // namespace

ProgramData prepare(const ProgramData& original, const Target& target, const Settings& settings,
                    const CallShape& shape) {
  ProgramData program = shape.is_large_batch && original.uncut ? *original.uncut : original;
  // A fold has schedules of its own, and threads that are instances must fail one by one.
  if (!program.fold && program.instances == 0) reshape_threads(program, target, settings, shape);
  if (!target.is_standalone) count_from_origin(program);
  for (Kernel& kernel : program.kernels()) {
    if (settings.math == Math::fast) merge_factors(kernel);
    kernel = spell_out(kernel);
    if (!dialect_of(target).sine_and_cosine.empty()) pair_sines(kernel);
    if (shape.resumes && kernel.per_instance) kernel.skips_failed = true;
  }
  if (program.fold) add_pieces(program, target, settings, shape);
  verify_structure(program);
  return program;
}

}  // namespace codegraph::detail
