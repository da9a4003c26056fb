// Calling a host function on traced values.
#include <codegraph/traced/record.hpp>

#include "recorder.hpp"

namespace codegraph::detail {
namespace {

/// Only the recorder's evaluator calls the function, and so only where the example does.
void record_request(Recorder& recorder, const HostCallee& callee,
                    std::span<const Variable> arguments, std::span<Variable> results) {
  const auto node = [&](Operation operation, Ref a, Ref b, Ref c = {}) {
    return Ref::from_word(Traced{0, recorder.record(operation, a, b, c)}.ref());
  };
  std::vector<Ref> values;
  for (const auto& [type, value] : arguments) values.push_back(recorder.ref_of(value, type));
  Ref link = recorder.constant(0);
  for (std::size_t at = 0; at < values.size(); ++at)
    link = node({Op::pass, arguments[at].type}, values[at], link);
  const Ref function = recorder.constant(find_or_add(recorder.graph().functions, callee));
  const Ref call =
      node({Op::call, Type::boolean}, recorder.constant(to_bits(true)), function, link);
  for (std::size_t at = 0; at < results.size(); ++at)
    results[at].value = {
        0, recorder.record({Op::reply, results[at].type}, call, recorder.constant(at))};

  if (recorder.depth() > 0) {
    recorder.lose_example();
    return;
  }
  recorder.with_example(Traced::at(recorder.id(), call.word(), 0));
  for (Variable& result : results) result.value = recorder.with_example(result.value);
}

}  // namespace

void call_host(const AnyHostFunction& function, std::span<const Variable> arguments,
               std::span<Variable> results) {
  if (Recorder* recorder = Run::recorder()) {
    record_request(*recorder, {function.signature(), function.service()}, arguments, results);
    return;
  }
  std::vector<Bits> words;
  std::int64_t faults = 0;
  for (const auto& [type, value] : arguments) {
    const Traced checked = apply({Op::select, type}, {to_bits(true), 0}, value, value);
    words.push_back(checked.bits);
    faults |= checked.place;
  }
  if (faults != 0 && results.empty()) throw UndefinedValue(fault_of({0, faults}));

  std::vector<Bits> replies(results.size(), 0);
  Run* run = Run::current();
  const Run::Suspension suspension;
  if (faults == 0) {
    replies = run != nullptr ? run->asker().ask(*function.service(), std::move(words))
                             : function.service()->answer(words);
  }
  for (std::size_t at = 0; at < results.size(); ++at) results[at].value = {replies[at], faults};
}

}  // namespace codegraph::detail
