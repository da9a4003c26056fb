#include "family/updates.hpp"

#include <set>

namespace codegraph::detail {
namespace {

/// The buffers that a kernel loads from, but for the elements that the same thread then stores. No
/// element is stored twice, so nothing else changes those.
void add_foreign_loads(const Kernel& kernel, std::set<BufferId>& buffers) {
  std::set<Access> loads;
  for_each_access(kernel, [&](const Access& access, bool is_store, std::int64_t) {
    if (is_store) {
      loads.erase(access);
    } else {
      loads.insert(access);
    }
  });
  for (const Access& load : loads) buffers.insert(load.buffer);
}

void mark_hazards(ProgramData& program) {
  std::set<BufferId> stored;
  for (const Step& outermost : program.steps) {
    std::set<BufferId> loaded;
    for_each_step({&outermost, 1}, [&](const Step& step, std::int64_t) {
      const auto* stage = std::get_if<StageId>(&step.kind);
      if (stage == nullptr) return;
      for (const Kernel& kernel : program.stages[*stage].kernels) {
        for_each<Store>(kernel,
                        [&](const Store& one, std::int64_t) { stored.insert(one.to.buffer); });
        add_foreign_loads(kernel, loaded);
      }
    });
    for (const BufferId id : loaded) {
      Buffer& buffer = program.buffers[id];
      if (buffer.storage == Storage::argument && stored.contains(id))
        buffer.read_after_write = true;
    }
  }
}

/// Adds to each buffer's count the stores in a block, leaving out those that are hard to count.
void count_stores(const Kernel& kernel, const Block& block, const Amount& runs,
                  IdVector<BufferId, Amount>& counts) {
  for (const Statement& statement : block) {
    if (const auto* store = statement.as<Store>()) counts[store->to.buffer] += runs;
    if (const auto* loop = statement.as<Loop>(); loop != nullptr && !loop->varying)
      count_stores(kernel, loop->body, runs * kernel.extents[loop->counter], counts);
  }
}

}  // namespace

void mark_updates(ProgramData& program) {
  mark_hazards(program);
  IdVector<BufferId, Amount> counts(program.buffers.size());
  for (const Kernel& kernel : program.kernels()) {
    const Amount turns = kernel.turn ? kernel.extents[*kernel.turn] : 1;
    if (kernel.is_box()) count_stores(kernel, kernel.body, kernel.points() * turns, counts);
  }
  for (const BufferId id : program.buffers.ids()) {
    Buffer& buffer = program.buffers[id];
    buffer.is_overwritten = buffer.storage == Storage::argument && counts[id] == buffer.length();
  }
}

}  // namespace codegraph::detail
