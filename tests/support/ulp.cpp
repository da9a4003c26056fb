#include "support/ulp.hpp"

#include <algorithm>

#include "support/support.hpp"

namespace test {
namespace {

using namespace cg::detail;

long double precisely(Op op, long double a, long double b) {
  const auto call = [&]<int arity>(auto function) -> long double {
    if constexpr (arity == 1) return function(a);
    if constexpr (arity == 2) return function(a, b);
    return 0;
  };
  switch (op) {
#define PRECISELY(name, arity, ...) \
  case Op::name:                    \
    return call.template operator()<arity>([](auto... operands) { return std::name(operands...); });
    CODEGRAPH_FUNCTIONS(PRECISELY)
#undef PRECISELY
    default:
      return 0;
  }
}

template <class T>
double error_in(Op op, Bits a, Bits b, T actual) {
  using Limits = std::numeric_limits<T>;
  const long double exact = precisely(op, from_bits<T>(a), from_bits<T>(b));
  const auto rounded = static_cast<T>(exact);
  // The C library has the last word on special values: `powl` gets the sign of one zero wrong.
  if (exact == 0 || !std::isfinite(rounded) || std::isnan(actual)) {
    return is_same(actual, from_bits<T>(evaluate({op, cg::type_of<T>}, a, b))) ? 0 : infinity;
  }
  const int exponent =
      std::ilogb(std::max(std::abs(rounded), op == Op::lgamma ? T(1) : Limits::min()));
  // Infinity is one step past the largest number.
  const long double overflow = std::ldexp(1.0L, Limits::max_exponent);
  const long double error = std::abs(std::clamp<long double>(actual, -overflow, overflow) - exact);
  return static_cast<double>(std::ldexp(error, Limits::digits - 1 - exponent));
}

}  // namespace

double ulp_error(Operation operation, Bits a, Bits b, Bits actual) {
  return operation.result() == cg::Type::float32
             ? error_in(operation.op(), a, b, from_bits<float>(actual))
             : error_in(operation.op(), a, b, from_bits<double>(actual));
}

}  // namespace test
