#include "prepare.hpp"

#include <algorithm>

#include <codegraph/ir/transforms.hpp>

#include "spell_out.hpp"
#include "split_accumulations.hpp"

namespace codegraph::detail {
namespace {

/// An instance with no kernel wider than this cannot fill a warp or a few vectors by itself.
constexpr std::int64_t most_threads_to_fuse = 32;

void fuse_narrow_instance(ProgramData& program) {
  Stage* stage = sole_stage(program);
  const auto is_narrow = [](const Kernel& kernel) {
    return kernel.threads() <= most_threads_to_fuse;
  };
  if (stage != nullptr && std::ranges::all_of(stage->kernels, is_narrow)) {
    stage->kernels = {fuse_kernels(program, *stage)};
  }
}

/// The few fields of a record share their indices and their cache line. A GPU's neighbouring lanes
/// share those anyway, but a CPU would pass over its data once for each field.
void jam_short_axis(Kernel& kernel) {
  constexpr std::int64_t most_fields = 4;
  constexpr std::size_t most_statements = 100;
  if (kernel.axes.size() < 2 || kernel.threads() < 1024 ||
      count_statements(kernel) > most_statements)
    return;
  if (kernel.extents[kernel.axes.back()] <= most_fields)
    kernel = jam_axis(kernel, kernel.axes.back());
}

}  // namespace

ProgramData prepare(const ProgramData& original, const Target& target, const Settings& settings,
                    const CallShape& shape) {
  ProgramData program = shape.is_large_batch && original.uncut ? *original.uncut : original;
  if (settings.packs_inputs) {
    program = pack_inputs(std::move(program));
  } else {
    if (shape.batched) fuse_narrow_instance(program);
    split_accumulations(program, target, settings, shape);
  }
  program = sequence_effects(std::move(program));
  for (Kernel& kernel : program.kernels()) {
    if (target.language == Language::cpp) jam_short_axis(kernel);
    kernel = spell_out(kernel);
  }
  verify_structure(program);
  return program;
}

}  // namespace codegraph::detail
