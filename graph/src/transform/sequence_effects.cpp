#include <algorithm>
#include <set>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {
namespace {

/// The kernel that is the whole of an instance, in one thread, if there is such a kernel.
Kernel* find_sole_thread(ProgramData& program) {
  Stage* stage = sole_stage(program);
  if (stage == nullptr || stage->kernels.size() != 1) return nullptr;
  Kernel& kernel = stage->kernels.front();
  return kernel.axes.empty() ? &kernel : nullptr;
}

/// Moves the stores outside loops to the end, and so past every load and guard.
void sink_stores(Kernel& kernel) {
  Block others;
  Block stores;
  for (Statement& statement : kernel.body)
    (statement.as<Store>() ? stores : others).push_back(std::move(statement));
  std::ranges::move(stores, std::back_inserter(others));
  kernel.body = std::move(others);
}

/// Whether a statement of this kind comes at or after the first statement that stores.
template <class Kind>
bool follows_a_store(const Kernel& kernel) {
  const auto first = std::ranges::find_if(
      kernel.body, [&](const auto& one) { return contains<Store>(kernel, {&one, 1}); });
  return contains<Kind>(kernel, {first, kernel.body.end()});
}

void redirect_loads(Block& block, BufferId from, BufferId to) {
  for (Statement& statement : block) {
    if (auto* loop = std::get_if<Loop>(&statement.kind)) redirect_loads(loop->body, from, to);
    auto* load = std::get_if<Load>(&statement.kind);
    if (load && load->from.buffer == from) load->from.buffer = to;
  }
}

/// Has every kernel read a copy of an argument, and returns the kernel that makes the copy.
Kernel read_from_copy(ProgramData& program, BufferId original) {
  const Buffer buffer = program.buffers[original];
  const BufferId copy = add_temporary(program, "old_" + buffer.name, buffer.type, buffer.size);
  for (Kernel& kernel : program.kernels()) redirect_loads(kernel.body, original, copy);

  KernelBuilder builder;
  const Index element = along(builder.add_axis(static_cast<std::int64_t>(buffer.size)));
  builder.store({copy, element}, builder.load(buffer.type, {original, element}));
  return std::move(builder).finish();
}

/// The place in the order of the first stage that is per instance.
std::size_t start_of_instance(const ProgramData& program, std::span<const StageId> order) {
  const auto first =
      std::ranges::find_if(order, [&](StageId id) { return program.stages[id].per_instance(); });
  return static_cast<std::size_t>(first - order.begin());
}

void run_first_in_each_instance(ProgramData& program, Stage stage) {
  std::vector<StageId> order = flatten(program.steps);
  const auto first = order.begin() + static_cast<std::ptrdiff_t>(start_of_instance(program, order));
  order.insert(first, program.stages.add(std::move(stage)));
  set_stages(program, std::move(program.stages), order);
}

enum class Pass : std::uint8_t {
  check,  ///< Without stores to arguments.
  commit  ///< Without guards.
};

class PhaseSlicer : public Rewriter {
 public:
  PhaseSlicer(const Kernel& kernel, KernelBuilder& builder, const ProgramData& program, Pass phase)
      : Rewriter(kernel, builder), program_(program), phase_(phase) {}

 private:
  void store(Access to, ValueId value) override {
    if (phase_ == Pass::commit || program_.buffers[to.buffer].storage != Storage::argument) {
      Rewriter::store(std::move(to), value);
    }
  }

  void guard(ValueId condition, ValueId site) override {
    if (phase_ == Pass::check) Rewriter::guard(condition, site);
  }

  const ProgramData& program_;
  Pass phase_;
};

/// The runs of stages that the two phases need, as places in their order.
struct Phases {
  std::size_t check_end = 0;
  std::size_t commit_begin = 0;
};

/// The first phase ends with the last guard. The second goes on from there, or from that very stage
/// if it is the first to store a result. If an earlier one does, the temporaries that it read may
/// be gone, so the instance starts again.
Phases find_phases(const ProgramData& program, std::span<const StageId> order) {
  IdVector<StageId, bool> checks(program.stages.size(), false);
  IdVector<StageId, bool> commits(program.stages.size(), false);
  for (const StageId id : program.stages.ids()) {
    for (const Kernel& kernel : program.stages[id].kernels) {
      if (contains<Guard>(kernel)) checks[id] = true;
      for_each<Store>(kernel, [&](const Store& store, std::int64_t) {
        if (program.buffers[store.to.buffer].storage == Storage::argument) commits[id] = true;
      });
    }
  }
  std::size_t end = order.size();
  while (!checks[order[end - 1]]) --end;
  const std::size_t begin = commits[order[end - 1]] ? end - 1 : end;

  // A stage that ran on both sides of the break would lose count of its turns.
  const std::set<StageId> before(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(begin));
  const bool goes_on =
      std::ranges::none_of(before, [&](StageId id) -> bool { return commits[id]; }) &&
      std::ranges::none_of(order.subspan(begin), [&](StageId id) { return before.contains(id); });
  return {end, goes_on ? begin : start_of_instance(program, order)};
}

/// What both phases need is computed twice, which costs less than a trip through memory.
void check_before_commit(ProgramData& program) {
  const std::vector<StageId> order = flatten(program.steps);
  const Phases phases = find_phases(program, order);
  IdVector<StageId, Stage> slices;
  std::vector<StageId> sliced_order;
  const auto add = [&](Pass phase, std::span<const StageId> runs) {
    IdVector<StageId, StageId> slice_of;
    for (const Stage& stage : program.stages) {
      Stage slice;
      for (const Kernel& kernel : stage.kernels) {
        slice.kernels.push_back(rewrite<PhaseSlicer>(kernel, program, phase));
        // A thread that fails stores nothing, so later ones would loop or fail on stale values.
        const bool is_misled =
            runs.size() > 1 && (contains<Guard>(kernel) || has_open_ended_loops(kernel));
        slice.kernels.back().skips_failed =
            kernel.per_instance && (phase == Pass::commit || is_misled);
      }
      slice_of.add(slices.add(std::move(slice)));
    }
    for (const StageId id : runs) sliced_order.push_back(slice_of[id]);
  };
  add(Pass::check, std::span(order).first(phases.check_end));
  add(Pass::commit, std::span(order).subspan(phases.commit_begin));
  set_stages(program, std::move(slices), sliced_order);
}

}  // namespace

ProgramData sequence_effects(ProgramData program) {
  bool loads_come_first = false;
  bool guards_come_first = !has_guards(program);
  if (Kernel* thread = find_sole_thread(program)) {
    sink_stores(*thread);
    loads_come_first = !follows_a_store<Load>(*thread);
    guards_come_first = !follows_a_store<Guard>(*thread);
  }
  Stage copying;
  for (const BufferId id : program.buffers.ids()) {
    if (program.buffers[id].read_after_write && !loads_come_first) {
      copying.kernels.push_back(read_from_copy(program, id));
    }
    program.buffers[id].read_after_write = false;
  }
  if (!copying.kernels.empty()) run_first_in_each_instance(program, std::move(copying));
  if (!guards_come_first) check_before_commit(program);
  return program;
}

}  // namespace codegraph::detail
