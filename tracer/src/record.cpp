// What an operation on traced values does: compute, and record if any operand is in a trace.
#include <codegraph/traced/record.hpp>

#include <cmath>

#include "recorder.hpp"

namespace codegraph::detail {
namespace {

/// A traced value is used on a thread that records nothing. If its trace is still open, that trace
/// fails: throwing here instead would end the process from inside a parallel loop.
[[gnu::cold]] void use_outside_a_trace(Traced value) {
  if (value.trace() == no_trace) return;
  if (const Run* run = Run::current()) run->reject(value);
  if (value.trace() == unwritten) throw Error("an out element is read before it is written");
  Recorder::report_stray_use(value);
}

/// `evaluate`, without a call for what most traces are made of.
Bits evaluate_binary(Operation operation, Bits a, Bits b) {
  const auto in = [&]<class T>(T /*type*/) {
    if (operation.op() == Op::add) return to_bits(from_bits<T>(a) + from_bits<T>(b));
    if (operation.op() == Op::mul) return to_bits(from_bits<T>(a) * from_bits<T>(b));
    if (operation.op() == Op::sub) return to_bits(from_bits<T>(a) - from_bits<T>(b));
    return evaluate(operation, a, b);
  };
  if (operation.operands() == Type::float64) return in(double());
  return operation.operands() == Type::float32 ? in(float()) : evaluate(operation, a, b);
}

void note_folded(Operation operation, Traced a, Traced b) {
  const Op op = operation.op();
  if (op != Op::add && op != Op::sub && op != Op::mul) return;
  Recorder* recorder = Run::recorder();
  if (recorder == nullptr) return;
  std::set<float>& wholes = recorder->graph().folded_wholes;
  for (const float number : {from_bits<float>(a.bits), from_bits<float>(b.bits)}) {
    if (wholes.size() < GraphData::most_folded_wholes && number == std::trunc(number))
      wholes.insert(number);
  }
}

/// Any operation on any operands, of which those past its arity are the constant 0.
[[gnu::noinline]] Traced apply_in_general(Operation operation, Traced a, Traced b = {},
                                          Traced c = {}) {
  const Bits result = evaluate(operation, a.bits, b.bits, c.bits);
  if ((a.trace() | b.trace() | c.trace()) == no_trace) {
    if (operation.op() == Op::select) return {result, a.place | (a.bits != 0 ? b : c).place};
    if (operation.result() == Type::float32) note_folded(operation, a, b);
    const bool divides_by_zero = b.bits == 0 && operation.divides_integers();
    return {result, (divides_by_zero ? divided_by_zero : 0) | a.place | b.place | c.place};
  }

  Recorder* recorder = Run::recorder();
  if (recorder == nullptr) {
    for (const Traced operand : {a, b, c}) use_outside_a_trace(operand);
    return {result, 0};
  }
  const auto ref_of = [&](Traced operand, int position) {
    return position < arity(operation) ? recorder->ref_of(operand, operation.operand(position))
                                       : Ref();
  };
  const Ref first = ref_of(a, 0);
  const Ref second = ref_of(b, 1);
  return {result, recorder->record(operation, first, second, ref_of(c, 2))};
}

/// Equality would take 0 for -0, and never hold for NaN. All NaNs are given one pattern.
Traced bits_to_guard(Type type, Type word, Traced real) {
  const Traced is_nan = apply({Op::ne, type}, real, real);
  const Traced ones{evaluate({Op::bit_not, word}, 0), 0};
  return apply({Op::select, word}, is_nan, ones, apply({Op::recast, type, word}, real));
}

}  // namespace

Traced apply(Operation operation, Traced a) { return apply_in_general(operation, a); }

Traced apply(Operation operation, Traced a, Traced b) {
  Recorder* recorder = Run::recorder();
  const bool is_usual = recorder != nullptr && a.trace() == recorder->id() &&
                        b.trace() == a.trace() && recorder->has_room();
  if (!is_usual) return apply_in_general(operation, a, b);
  const std::int64_t place =
      recorder->append(operation, Ref::from_word(a.ref()), Ref::from_word(b.ref()));
  return {evaluate_binary(operation, a.bits, b.bits), place};
}

Traced apply(Operation operation, const Traced& a, const Traced& b, const Traced& c) {
  return apply_in_general(operation, a, b, c);
}

[[gnu::noinline]] void guard(Type type, Traced value) {
  if (value.trace() == no_trace) {
    if (value.ref() != 0) throw UndefinedValue(fault_of(value));
    return;
  }
  Recorder* recorder = Run::recorder();
  if (recorder == nullptr) {
    use_outside_a_trace(value);
    return;
  }
  const void* address = __builtin_return_address(0);
  if (is_real(type)) {
    const Type word = word_for(type);
    recorder->guard(word, bits_to_guard(type, word, value), Cause::real, address);
  } else {
    recorder->guard(type, value, type == Type::boolean ? Cause::truth : Cause::integer, address);
  }
}

Traced instance_number() {
  const Run* run = Run::current();
  Recorder* recorder = Run::recorder();
  return {run != nullptr ? run->instance_number() : 0,
          recorder != nullptr ? recorder->record({Op::instance, Type::int64}, Ref()) : 0};
}

}  // namespace codegraph::detail
