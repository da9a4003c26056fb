#include <codegraph/ir/parallelism.hpp>

#include <algorithm>
#include <cmath>

#include <codegraph/ir/accumulation.hpp>

namespace codegraph::detail {
namespace {

double operations_of_thread(const Kernel& kernel) {
  double operations = 0;
  for_each<Compute>(
      kernel, [&](const Compute&, std::int64_t runs) { operations += static_cast<double>(runs); });
  return operations;
}

double longest_path(const Kernel& kernel, const Block& block, bool reassociates) {
  double path = 0;
  for (const Statement& statement : block) {
    if (statement.as<Compute>() != nullptr) ++path;
    const auto* loop = statement.as<Loop>();
    if (loop == nullptr) continue;
    const auto trips = static_cast<double>(kernel.extents[loop->counter]);
    const double trip = longest_path(kernel, loop->body, reassociates);
    const std::optional<Accumulation> accumulation = find_accumulation(kernel, *loop);
    const bool is_free =
        accumulation && !loop->carried.empty() && (reassociates || accumulation->is_exact());
    path += is_free ? std::min(trips * trip, trip + std::ceil(std::log2(trips))) : trips * trip;
  }
  return path;
}

}  // namespace

Parallelism measure_parallelism(const ProgramData& program, bool reassociates) {
  const IdVector<StageId, std::int64_t> runs = count_runs(program.steps, program.stages.size());

  Parallelism found;
  for (const StageId id : program.stages.ids()) {
    std::vector<double> longest(static_cast<std::size_t>(runs[id]));
    for (const Kernel& kernel : program.stages[id].kernels) {
      const double operations = operations_of_thread(kernel);
      const double path = longest_path(kernel, kernel.body, reassociates);
      for (std::int64_t turn = 0; turn < runs[id]; ++turn) {
        const std::int64_t threads = threads_in_turn(program, kernel, turn);
        found.work += operations * static_cast<double>(threads);
        if (threads > 0) longest[turn] = std::max(longest[turn], path);
      }
    }
    found.stages += longest.size();
    for (const double path : longest) found.critical_path += path;
  }
  return found;
}

}  // namespace codegraph::detail
