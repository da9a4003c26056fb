#include <algorithm>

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
  const BufferId copy = add_temporary(program, "old_" + buffer.name, buffer.type, buffer.length());
  for (Kernel& kernel : program.kernels()) redirect_loads(kernel.body, original, copy);

  KernelBuilder builder;
  const Index element = along(builder.add_axis(buffer.length()));
  builder.store({copy, element}, builder.load(buffer.type, {original, element}));
  return std::move(builder).finish();
}

/// Whether any of these steps runs a stage that passes a test.
template <class Test>
bool runs_any(std::span<const Step> steps, Test test) {
  bool found = false;
  for_each_step(steps, [&](const Step& step, std::int64_t) {
    const auto* stage = std::get_if<StageId>(&step.kind);
    found = found || (stage != nullptr && test(*stage));
  });
  return found;
}

/// The number of the first step that is per instance.
std::size_t start_of_instance(const ProgramData& program) {
  const auto first = std::ranges::find_if(program.steps, [&](const Step& step) {
    return runs_any({&step, 1}, [&](StageId id) { return program.stages[id].per_instance(); });
  });
  return static_cast<std::size_t>(first - program.steps.begin());
}

void run_first_in_each_instance(ProgramData& program, Stage stage) {
  Steps steps = program.steps;
  const auto first = steps.begin() + static_cast<std::ptrdiff_t>(start_of_instance(program));
  steps.insert(first, {program.stages.add(std::move(stage))});
  set_stages(program, std::move(program.stages), steps);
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

/// The steps that the two phases need, by number.
struct Phases {
  std::size_t check_end = 0;
  std::size_t commit_begin = 0;
};

/// The first phase ends with the last guard. The second goes on from there, or from that very stage
/// if it is the first to store a result. If an earlier one does, the temporaries that it read may
/// be gone, so the instance starts again.
Phases find_phases(const ProgramData& program) {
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
  const auto is_check = [&](StageId id) -> bool { return checks[id]; };
  const auto is_commit = [&](StageId id) -> bool { return commits[id]; };
  const std::span<const Step> steps = program.steps;
  std::size_t end = steps.size();
  while (!runs_any(steps.subspan(end - 1, 1), is_check)) --end;
  const bool is_one_run = std::holds_alternative<StageId>(steps[end - 1].kind);
  const std::size_t begin =
      is_one_run && runs_any(steps.subspan(end - 1, 1), is_commit) ? end - 1 : end;

  // A stage that ran on both sides of the break would lose count of its turns.
  const IdVector<StageId, std::int64_t> before = count_runs(steps.first(begin), checks.size());
  const bool goes_on = !runs_any(steps.first(begin), is_commit) &&
                       !runs_any(steps.subspan(begin), [&](StageId id) { return before[id] > 0; });
  return {end, goes_on ? begin : start_of_instance(program)};
}

/// What both phases need is computed twice, which costs less than a trip through memory.
void check_before_commit(ProgramData& program) {
  const Phases phases = find_phases(program);
  IdVector<StageId, Stage> slices;
  Steps sliced;
  const auto add = [&](Pass phase, std::span<const Step> steps) {
    const bool is_one_run = steps.size() == 1 && std::holds_alternative<StageId>(steps[0].kind);
    IdVector<StageId, StageId> slice_of;
    for (const Stage& stage : program.stages) {
      Stage slice;
      for (const Kernel& kernel : stage.kernels) {
        slice.kernels.push_back(rewrite<PhaseSlicer>(kernel, program, phase));
        // A thread that fails stores nothing, so later ones would loop or fail on stale values.
        const bool is_misled =
            !is_one_run && (contains<Guard>(kernel) || has_open_ended_loops(kernel));
        slice.kernels.back().skips_failed =
            kernel.per_instance && (phase == Pass::commit || is_misled);
      }
      slice_of.add(slices.add(std::move(slice)));
    }
    std::ranges::move(replace_runs(steps, [&](StageId id) { return std::vector{slice_of[id]}; }),
                      std::back_inserter(sliced));
  };
  add(Pass::check, std::span(program.steps).first(phases.check_end));
  add(Pass::commit, std::span(program.steps).subspan(phases.commit_begin));
  set_stages(program, std::move(slices), sliced);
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
