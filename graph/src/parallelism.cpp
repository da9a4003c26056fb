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
    const auto trips = static_cast<double>(kernel.extent(loop->counter));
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
    // Turns are alike unless a table says otherwise.
    const std::vector<Kernel>& kernels = program.stages[id].kernels;
    const bool is_even =
        std::ranges::none_of(kernels, [](const Kernel& one) { return one.width.has_value(); });
    const auto each = static_cast<double>(is_even ? runs[id] : 1);
    std::vector<double> longest(is_even ? 1 : static_cast<std::size_t>(runs[id]));
    for (const Kernel& kernel : kernels) {
      const double operations = operations_of_thread(kernel);
      const double path = longest_path(kernel, kernel.body, reassociates);
      for (std::int64_t turn = 0; turn < std::ssize(longest); ++turn) {
        const std::int64_t threads = threads_in_turn(program, kernel, turn);
        found.work += each * operations * static_cast<double>(threads);
        if (threads > 0) longest[turn] = std::max(longest[turn], path);
      }
    }
    found.stages += static_cast<std::size_t>(runs[id]);
    for (const double path : longest) found.critical_path += each * path;
  }
  return found;
}

}  // namespace codegraph::detail
