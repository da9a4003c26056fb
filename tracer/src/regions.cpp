// Recording a loop or a branch as a region of the graph.

#include <vector>

#include <codegraph/traced/record.hpp>

#include "recorder.hpp"

namespace codegraph::detail {
namespace {

/// Gives the variables their results, or else returns false and leaves them in any state. Their
/// concrete values are then those at the end of the one trip that was run.
bool record_region(Recorder& recorder, Op op, Traced entered, std::span<Variable> variables,
                   const std::function<Traced()>& trip) {
  const auto node = [&](Operation operation, Ref a, Ref b = {}, Ref c = {}) {
    return Ref::from_word(Traced{0, recorder.record(operation, a, b, c)}.ref());
  };
  const Ref condition = recorder.ref_of(entered, Type::boolean);
  std::vector<Ref> carried;
  for (const auto& [type, value] : variables) carried.push_back(recorder.ref_of(value, type));

  Ref token;
  const bool is_recorded = recorder.in_scope(entered.bits != 0, [&] {
    for (std::size_t at = 0; at < variables.size(); ++at) {
      carried[at] = node({Op::carry, variables[at].type}, carried[at]);
      variables[at].value = Traced::at(recorder.id(), carried[at].word(), variables[at].value.bits);
    }
    token = node({op, Type::boolean}, condition);
    const Ref again = recorder.ref_of(trip(), Type::boolean);
    for (std::size_t at = 0; at < variables.size(); ++at) {
      const auto [type, value] = variables[at];
      token = node({Op::next, type}, token, carried[at], recorder.ref_of(value, type));
    }
    token = node({Op::end, Type::boolean}, token, again);
  });
  for (std::size_t at = 0; is_recorded && at < variables.size(); ++at) {
    variables[at].value.place =
        recorder.record({Op::result, variables[at].type}, token, carried[at]);
  }
  return is_recorded;
}

/// Inside a scope a loop is not run, since on values that are not the example's it might never end.
void find_example(Recorder& recorder, std::span<Variable> variables) {
  if (recorder.depth() > 0) return;
  for (Variable& variable : variables) variable.value = recorder.with_example(variable.value);
}

}  // namespace

std::uint32_t current_scope() {
  return Run::recorder() != nullptr ? Run::recorder()->id() : no_trace;
}

void note_side_effect(std::uint32_t scope) {
  Recorder* recorder = Run::recorder();
  if (recorder == nullptr || recorder->depth() == 0 || recorder->id() == scope) return;
  recorder->lose_example();
  recorder->spoil_scope();
}

bool record_branch(Traced condition, std::span<Variable> results,
                   const std::function<void()>& if_true, const std::function<void()>& if_false) {
  Recorder* recorder = Run::recorder();
  if (recorder == nullptr || condition.trace() == no_trace) return false;
  const std::uint32_t start = recorder->nodes();
  const auto record_side = [&](Traced entered, const std::function<void()>& side) {
    const std::vector<Variable> before(results.begin(), results.end());
    const bool is_recorded = record_region(*recorder, Op::branch, entered, results, [&] {
      side();
      return Traced{};
    });
    for (std::size_t at = 0; entered.bits == 0 && at < results.size(); ++at)
      results[at].value.bits = before[at].value.bits;
    return is_recorded;
  };
  if (!record_side(condition, if_true) ||
      !record_side(apply({Op::bit_not, Type::boolean}, condition), if_false)) {
    recorder->rewind(start);
    return false;
  }
  find_example(*recorder, results);
  return true;
}

bool record_loop(Traced entered, std::span<Variable> variables,
                 const std::function<Traced()>& trip) {
  Recorder* recorder = Run::recorder();
  if (recorder == nullptr || (entered.trace() == no_trace && entered.bits == 0)) return false;
  const std::uint32_t start = recorder->nodes();
  if (!record_region(*recorder, Op::loop, entered, variables, trip)) {
    recorder->rewind(start);
    return false;
  }
  recorder->lose_example();
  find_example(*recorder, variables);
  return true;
}

}  // namespace codegraph::detail
