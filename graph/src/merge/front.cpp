#include "merge/front.hpp"

#include <algorithm>
#include <iterator>

namespace codegraph::detail {
namespace {

/// Copies the marks of a trace's own regions. A draft's variables can be made only once their
/// region is open, so each `carry` waits until then.
class MarkCopier {
 public:
  MarkCopier(const GraphData& nodes, Draft& draft,
             const std::function<Ref(std::uint32_t, int)>& operand,
             const std::function<void(std::uint32_t, Ref)>& define)
      : nodes_(nodes), draft_(draft), operand_(operand), define_(define) {}

  /// `allowed` says whether a region that opens here may be entered.
  void copy(std::uint32_t node, Ref allowed) {
    const Operation operation = nodes_.operations[node];
    const auto variable = [&] { return variables_.at(nodes_.operands[node][1].index()); };
    if (operation.op() == Op::carry) {
      initials_.emplace_back(node, operand_(node, 0));
    } else if (operation.opens_a_region()) {
      const RegionId region = draft_.open(operation.op(), draft_.both(operand_(node, 0), allowed));
      for (const auto& [carry, initial] : std::exchange(initials_, {})) {
        define_(carry, variables_[carry] =
                           draft_.add_variable(region, nodes_.operations[carry].result(), initial));
      }
    } else if (operation.op() == Op::next) {
      draft_.set_next(variable(), operand_(node, 2));
    } else if (operation.op() == Op::end) {
      draft_.close(operand_(node, 1));
    } else {
      define_(node, draft_.result_of(variable()));
    }
  }

 private:
  const GraphData& nodes_;
  Draft& draft_;
  const std::function<Ref(std::uint32_t, int)>& operand_;
  const std::function<void(std::uint32_t, Ref)>& define_;
  std::vector<std::pair<std::uint32_t, Ref>> initials_;
  std::unordered_map<std::uint32_t, Ref> variables_;
};

}  // namespace

Front::Front(const PathTree& of_tree, Outline& with_outline, std::size_t most_operations)
    : tree(of_tree),
      outline(with_outline),
      draft(tree.nodes(), most_operations),
      decisions(draft),
      waiting(1),
      values_(tree.nodes().size(), Ref()),
      trips_(tree.segments().size()),
      last_exit_(tree.segments().size(), 0),
      exits_(1),
      passed_(draft.truth(true)) {}

std::vector<Arrival> Front::take(const std::function<bool(const Arrival&)>& is_wanted) {
  ++steps_;
  std::vector<Arrival> arrivals;
  std::ranges::copy_if(waiting, std::back_inserter(arrivals), is_wanted);
  std::erase_if(waiting, is_wanted);
  return arrivals;
}

Ref Front::is_at(std::span<const Arrival> these, std::span<const Arrival> others) {
  std::vector<Decisions::Entry> entries;
  const auto add = [&](std::span<const Arrival> arrivals, bool holds) {
    const DiagramId value = decisions.leaf(draft.truth(holds));
    for (const Arrival& arrival : arrivals) entries.push_back({arrival.where, value});
  };
  add(these, true);
  add(others, false);
  add(waiting, false);
  add(finished, false);
  return decisions.choose(Type::boolean, entries);
}

void Front::guard(std::vector<Decisions::Entry> is_seen, std::span<const Decisions::Entry> sites) {
  if (sites.empty()) return;
  const DiagramId passes = decisions.leaf(draft.truth(true));
  for (const Arrival& arrival : waiting) is_seen.push_back({arrival.where, passes});
  for (const Arrival& arrival : finished) is_seen.push_back({arrival.where, passes});
  const Ref holds = decisions.choose(Type::boolean, is_seen);
  draft.guard(holds, decisions.choose(Type::uint32, sites));
  passed_ = draft.both(passed_, holds);
}

Ref Front::value_of(Ref ref, SegmentId reader) {
  if (!ref.is_node()) return ref;
  const SegmentId source = outline.segment_of(ref);
  Ref value = values_[ref.index()];
  const std::optional<Trip> trip = trips_[source];
  if (!trip) return value;

  std::size_t exit = last_exit_[reader];
  for (; exits_[exit].last.loop != trip->loop; exit = exits_[exit].earlier) draft.spend(1);
  const std::uint32_t delay = exits_[exit].last.number - trip->number;
  if (delay > longest_delay) {
    outline.keep_out_of_loops(source);
    is_spoiled = true;
    return value;
  }
  for (std::uint32_t step = 0; step < delay; ++step) value = draft.delayed(value, trip->loop);
  return value;
}

void Front::copy(std::uint32_t begin, std::uint32_t end,
                 const std::function<Ref(std::uint32_t, int)>& operand,
                 const std::function<void(std::uint32_t, Ref)>& define,
                 const std::function<Ref()>& is_reached) {
  const GraphData& nodes = tree.nodes();
  const bool is_careful = std::ranges::any_of(
      std::span(nodes.operations).subspan(begin, end - begin),
      [](Operation operation) { return operation.op() == Op::loop || operation.op() == Op::call; });
  const Ref allowed = is_careful ? draft.both(passed_, is_reached()) : draft.truth(true);
  MarkCopier marks(nodes, draft, operand, define);
  draft.begin_step();
  for (std::uint32_t node = begin; node < end; ++node) {
    const Operation operation = nodes.operations[node];
    if (operation.is_mark()) {
      marks.copy(node, allowed);
      continue;
    }
    Operands operands = nodes.operands[node];
    for (int position = 0; position < arity(operation); ++position) {
      if (!operation.is_fixed(position)) operands[position] = operand(node, position);
    }
    if (operation.op() == Op::call) operands[0] = draft.both(operands[0], allowed);
    define(node, draft.copy(operation, operands));
  }
}

void Front::arrive(Arrival arrival, SegmentId parent) {
  last_exit_[arrival.segment] = last_exit_[parent];
  if (const std::optional<Trip> trip = trips_[parent]) {
    exits_.push_back({*trip, std::exchange(last_exit_[arrival.segment], exits_.size())});
  }
  arrival.step = steps_;
  waiting.push_back(arrival);
}

}  // namespace codegraph::detail
