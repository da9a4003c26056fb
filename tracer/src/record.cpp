// What an operation on traced values does: compute, and record if any operand is in a trace.
#include <codegraph/traced/record.hpp>

#include <cmath>

#include "recorder.hpp"

namespace codegraph::detail {
namespace {

/// The recorder for operands of which one is in a trace. There is none on a thread that runs no
/// body; if such a value's trace is still open, that trace fails. Throwing here instead would end
/// the process from inside a parallel loop.
Recorder* recorder_for(std::initializer_list<Traced> operands) {
  const Run* run = Run::current();
  if (run != nullptr && run->recorder() != nullptr) [[likely]] {
    return run->recorder();
  }
  for (const Traced operand : operands) {
    if (operand.trace == no_trace) continue;
    if (run != nullptr) run->reject(operand);
    if (operand.trace == unwritten) throw Error("an out element is read before it is written");
    Recorder::report_stray_use(operand);
  }
  return nullptr;
}

/// Equality would take 0 for -0, and never hold for NaN.
Traced is_identical_to_itself_now(Type type, Traced real) {
  const Traced now{real.bits, 0, no_trace};
  const double number = from_bits<double>(convert(real.bits, type, Type::float64));
  if (std::isnan(number)) return apply({Op::ne, type}, real, real);
  const Traced is_equal = apply({Op::eq, type}, real, now);
  if (number != 0) return is_equal;
  const Traced one{bits_of(type, 1), 0, no_trace};
  const Traced sign = apply({Op::copysign, type}, one, real);
  const Traced same_sign = apply({Op::eq, type}, sign, {sign.bits, 0, no_trace});
  return apply({Op::bit_and, Type::boolean}, is_equal, same_sign);
}

}  // namespace

Traced apply(Operation operation, Traced a) {
  const Bits result = evaluate(operation, a.bits);
  if (a.trace == no_trace) return {result, a.ref, no_trace};
  Recorder* recorder = recorder_for({a});
  if (recorder == nullptr) return {result, 0, no_trace};
  return recorder->record(operation, {recorder->ref_of(a, operation.operands())}, result);
}

Traced apply(Operation operation, Traced a, Traced b) {
  const Bits result = evaluate(operation, a.bits, b.bits);
  if ((a.trace | b.trace) == no_trace) {
    const bool divides_by_zero = b.bits == 0 && operation.divides_integers();
    return {result, divides_by_zero ? undefined : a.ref | b.ref, no_trace};
  }
  Recorder* recorder = recorder_for({a, b});
  if (recorder == nullptr) return {result, 0, no_trace};
  const Type type = operation.operands();
  return recorder->record(operation, {recorder->ref_of(a, type), recorder->ref_of(b, type)}, result);
}

Traced apply(Operation operation, const Traced& a, const Traced& b, const Traced& c) {
  const Bits result = evaluate(operation, a.bits, b.bits, c.bits);
  if ((a.trace | b.trace | c.trace) == no_trace) {
    const std::uint32_t chosen = a.bits != 0 ? b.ref : c.ref;
    return {result, a.ref | (operation.op() == Op::select ? chosen : b.ref | c.ref), no_trace};
  }
  Recorder* recorder = recorder_for({a, b, c});
  if (recorder == nullptr) return {result, 0, no_trace};
  return recorder->record(
      operation,
      {recorder->ref_of(a, operation.operand(0)), recorder->ref_of(b, operation.operand(1)),
       recorder->ref_of(c, operation.operand(2))},
      result);
}

[[gnu::noinline]] void guard(Type type, Traced value) {
  if (value.trace == no_trace) {
    if (value.ref == undefined) throw UndefinedValue();
    return;
  }
  Recorder* recorder = recorder_for({value});
  if (recorder == nullptr) return;
  // One byte back is inside the call, and so on its line.
  const void* address = static_cast<const char*>(__builtin_return_address(0)) - 1;
  if (is_real(type)) {
    recorder->guard(Type::boolean, is_identical_to_itself_now(type, value), address);
  } else {
    recorder->guard(type, value, address);
  }
}

}  // namespace codegraph::detail
