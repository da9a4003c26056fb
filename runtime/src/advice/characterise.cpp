#include "advice/characterise.hpp"

#include <algorithm>

#include <codegraph/ir/parallelism.hpp>
#include <codegraph/ir/work.hpp>

namespace codegraph::detail {
namespace {

/// Adds what a block does, `times` over. Returns how many of those operations diverge.
double count_operations(const Extents& extents, const Kernel& kernel, const Block& block,
                        double times, bool diverges, Mix& mix) {
  double divergent = 0;
  for (const Statement& statement : block) {
    if (const auto* compute = statement.as<Compute>()) {
      mix[classify(compute->operation).first] += times;
      divergent += diverges ? times : 0;
    } else if (const auto* loop = statement.as<Loop>()) {
      divergent +=
          count_operations(extents, kernel, loop->body, times * extents.trips(kernel, *loop),
                           diverges || loop->varying || !loop->is_counted(), mix);
    }
  }
  return divergent;
}

}  // namespace

Advice::Part characterise(const ProgramData& program, std::size_t count, Math math) {
  const auto instances = static_cast<double>(count);
  const Extents extents(program, {}, instances);
  const IdVector<StageId, double> runs = extents.runs();
  Advice::Part part;
  Mix mix;
  double divergent = 0;
  std::map<BufferId, double> reached;
  for (const StageId id : program.stages.ids()) {
    const Stage& stage = program.stages[id];
    const double times = stage.per_instance() ? instances : 1;
    double threads = 0;
    for (const Kernel& kernel : stage.kernels) {
      divergent += count_operations(extents, kernel, kernel.body,
                                    runs[id] * times * extents.threads(kernel), false, mix);
      threads += times * static_cast<double>(kernel.threads());
    }
    part.threads = std::max(part.threads, threads);
    part.launches += runs[id];
    part.unique_bytes += runs[id] * extents.footprint(stage).bytes(times);
    for (const auto& [buffer, bytes] : extents.touched(stage))
      reached[buffer] =
          std::min(reached[buffer] + runs[id] * (bytes[0] + bytes[1]), extents.bytes_of(buffer));
  }
  for (const auto& [buffer, bytes] : reached)
    part.working_set += bytes * (program.buffers[buffer].is_shared() ? 1 : instances);
  for (std::size_t at = 0; at < operation_classes; ++at) {
    if (mix.of[at] > 0) part.mix.emplace_back(work_names[at], mix.of[at]);
  }
  std::ranges::sort(part.mix, std::greater(), [](const auto& one) { return one.second; });
  part.operations = mix.operations();
  part.intensity = part.operations / std::max(part.unique_bytes, 1.0);
  part.divergence = divergent / std::max(part.operations, 1.0);
  const double critical_path = measure_parallelism(program, math == Math::fast).critical_path;
  part.parallelism =
      std::max(critical_path > 0 ? part.operations / critical_path : part.threads, 1.0);
  return part;
}

}  // namespace codegraph::detail
