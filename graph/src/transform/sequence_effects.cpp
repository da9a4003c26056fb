#include <algorithm>

#include <codegraph/ir/rewriter.hpp>
#include <codegraph/ir/transforms.hpp>

namespace codegraph::detail {
namespace {

/// The kernel that is the whole of an instance, in one thread, if there is such a kernel.
Kernel* find_sole_thread(ProgramData& program) {
  const auto per_instance = [](const Kernel& kernel) { return kernel.per_instance; };
  auto& kernels = program.kernels;
  if (std::ranges::count_if(kernels, per_instance) != 1) return nullptr;
  Kernel& kernel = *std::ranges::find_if(kernels, per_instance);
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

/// Copies an argument before all else, and has every kernel read the copy.
void read_from_copy(ProgramData& program, BufferId original) {
  const Buffer buffer = program.buffers[original];
  const BufferId copy = add_temporary(program, "old_" + buffer.name, buffer.type, buffer.size);
  for (Kernel& kernel : program.kernels) redirect_loads(kernel.body, original, copy);

  KernelBuilder builder;
  const Index element{.terms = {{builder.add_axis(static_cast<std::int64_t>(buffer.size)), 1}}};
  builder.store({copy, element}, builder.load(buffer.type, {original, element}));
  program.kernels.insert(program.kernels.begin(), std::move(builder).finish());
}

enum class Phase : std::uint8_t {
  check,  ///< Guards, and stores to temporaries.
  commit  ///< Stores to arguments.
};

class PhaseSlicer : public Rewriter {
 public:
  PhaseSlicer(const Kernel& kernel, KernelBuilder& builder, const ProgramData& program, Phase phase)
      : Rewriter(kernel, builder), program_(program), phase_(phase) {}

 private:
  void store(Access to, ValueId value) override {
    const bool commits = program_.buffers[to.buffer].storage == Storage::argument;
    if (commits == (phase_ == Phase::commit)) Rewriter::store(std::move(to), value);
  }

  void guard(ValueId condition, ValueId site) override {
    if (phase_ == Phase::check) Rewriter::guard(condition, site);
  }

  const ProgramData& program_;
  Phase phase_;
};

/// What both phases need is computed twice, which costs less than a trip through memory.
void check_before_commit(ProgramData& program) {
  std::vector<Kernel> kernels;
  for (const Phase phase : {Phase::check, Phase::commit}) {
    for (const Kernel& kernel : program.kernels) {
      Kernel slice = rewrite<PhaseSlicer>(kernel, program, phase);
      slice.skips_failed = phase == Phase::commit;
      if (!slice.body.empty()) kernels.push_back(std::move(slice));
    }
  }
  program.kernels = std::move(kernels);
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
  for (const BufferId id : program.buffers.ids()) {
    if (program.buffers[id].read_after_write && !loads_come_first) read_from_copy(program, id);
    program.buffers[id].read_after_write = false;
  }
  if (!guards_come_first) check_before_commit(program);
  return program;
}

}  // namespace codegraph::detail
