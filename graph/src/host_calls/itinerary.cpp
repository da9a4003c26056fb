// The passes from a graph with requests to an itinerary, in order.
#include "host_calls/itinerary.hpp"

#include <algorithm>

#include <codegraph/ir/rewriter.hpp>

#include "host_calls/share_codes.hpp"

namespace codegraph::detail {
namespace {

class BufferRenamer : public Rewriter {
 public:
  BufferRenamer(const Kernel& source, KernelBuilder& builder,
                const IdVector<BufferId, BufferId>& names)
      : Rewriter(source, builder), names_(names) {}

 private:
  ValueId load(const Load& original, Access from) override {
    return Rewriter::load(original, {names_[from.buffer], std::move(from.index)});
  }

  void store(Access to, ValueId value) override {
    Rewriter::store({names_[to.buffer], std::move(to.index)}, value);
  }

  const IdVector<BufferId, BufferId>& names_;
};

/// Adds a code's buffers and stages to those that describe a program, and returns the order of its
/// runs. The first so many buffers are the same in both.
std::vector<StageId> append_code(ProgramData& program, const ProgramData& code,
                                 std::size_t shared) {
  IdVector<BufferId, BufferId> names;
  for (Buffer buffer : code.buffers) {
    if (names.size() < shared) {
      names.add(static_cast<BufferId>(names.size()));
      continue;
    }
    if (buffer.storage == Storage::argument) {
      buffer = {
          {buffer.name, buffer.is_shared() ? Role::param : Role::inout, buffer.type, buffer.size},
          Storage::temporary};
    }
    names.add(program.buffers.add(std::move(buffer)));
  }
  IdVector<StageId, StageId> stages;
  for (Stage stage : code.stages) {
    for (Kernel& kernel : stage.kernels) {
      kernel = rewrite<BufferRenamer>(kernel, names);
      if (kernel.width) kernel.width->buffer = names[kernel.width->buffer];
    }
    stages.add(program.stages.add(std::move(stage)));
  }
  std::vector<StageId> order = flatten(code.steps);
  for (StageId& id : order) id = stages[id];
  return order;
}

/// A loop counts as one trip, and a code whose kernels have turns as one leg.
void describe_itinerary(ProgramData& program, const Itinerary& itinerary, std::size_t arguments) {
  std::vector<std::vector<StageId>> runs;
  runs.reserve(itinerary.codes.size());
  for (const Program& code : itinerary.codes)
    runs.push_back(append_code(program, code.data(), arguments));
  program.steps = itinerary.describe_legs(runs, [&](const Leg& leg) {
    const auto has_turns = [](const Kernel& kernel) { return kernel.turn.has_value(); };
    return leg.turn == 0 ||
           std::ranges::none_of(itinerary.codes[leg.code].data().kernels(), has_turns);
  });
}

}  // namespace

Steps Itinerary::describe_legs(std::span<const std::vector<StageId>> runs,
                               const std::function<bool(const Leg&)>& counts) const {
  std::vector<StageId> order;
  for (const Leg& leg : legs) {
    if (counts(leg)) order.insert(order.end(), runs[leg.code].begin(), runs[leg.code].end());
  }
  return roll_steps(order);
}

std::size_t Itinerary::most_words(Extra array) const {
  if (array == parked) return parked_words;
  std::size_t most = 0;
  for (const Leg& leg : legs)
    most = std::max(most, array == answers ? leg.answer_words : leg.request_words);
  return most;
}

void add_itinerary(ProgramData& program, const GraphData& graph,
                   const std::function<ProgramData(const GraphData&)>& lower) {
  const FlatGraph flat = flatten_requests(graph);
  LegDrafts drafts = cut_legs(flat, find_rounds(flat));
  Itinerary itinerary{graph.functions};
  for (const GraphData& code : share_codes(drafts, flat.graph)) {
    verify(code);
    itinerary.codes.emplace_back(lower(code));
  }
  for (LegDraft& draft : drafts.legs) itinerary.legs.push_back(std::move(draft.leg));
  itinerary.parked_words = drafts.parked_words;
  describe_itinerary(program, itinerary, graph.arguments.size());
  program.itinerary = std::make_shared<Itinerary>(std::move(itinerary));
}

}  // namespace codegraph::detail
