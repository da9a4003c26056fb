// The functions of <cmath> that take a real apart or put it together.
#include <cmath>

#include <codegraph/traced.hpp>

namespace codegraph::traced {
namespace {

/// For the exponents of normal numbers.
template <class T>
Real<T> power_of_two(const Int& exponent) {
  using Limits = std::numeric_limits<T>;
  const Integer<detail::Word<T>> biased = exponent + (Limits::max_exponent - 1);
  return codegraph::bit_cast<T>(biased << (Limits::digits - 1));
}

}  // namespace

/// Three factors reach from any number to any other. They are taken so that only the last product
/// can be inexact: an early step down stops short of the subnormal numbers, unless the result is 0.
template <class T>
Real<T> ldexp(const Real<T>& x, const Int& exponent) {
  using Limits = std::numeric_limits<T>;
  constexpr int greatest = Limits::max_exponent - 1;
  constexpr int least = Limits::min_exponent - 1;
  Real<T> product = x;
  Int left = exponent;
  for (int factor = 0; factor < 2; ++factor) {
    Int step = codegraph::select(left > greatest, greatest, 0);
    step = codegraph::select(left < least, least + Limits::digits, step);
    product *= power_of_two<T>(step);
    left -= step;
  }
  return product * power_of_two<T>(clamp(left, Int(least), Int(greatest)));
}

template <class T>
Real<T> frexp(const Real<T>& x, Int* exponent) {
  const Bool is_finite = isfinite(x);
  const Bool has_one = is_finite & (x != 0);
  *exponent = codegraph::select(has_one, Int(logb(x)) + 1, 0);
  return ldexp(x, -*exponent);
}

template <class T>
Real<T> modf(const Real<T>& x, Real<T>* whole) {
  const Real<T> number = x;
  *whole = trunc(number);
  const Real<T> fraction = number - *whole;
  return copysign(codegraph::select(isinf(number), T(0), fraction), number);
}

template <class T>
Real<T> remquo(const Real<T>& x, const std::type_identity_t<Real<T>>& y, Int* quotient) {
  const Real<T> divisor = fabs(y);
  const Real<T> reduced = fmod(fabs(x), 8 * divisor);
  const Real<T> excess = remainder(reduced, divisor) / divisor;
  const Int count(rint(reduced / divisor - excess));
  const Bool is_negative = signbit(x);
  *quotient = codegraph::select(is_negative ^ signbit(y), -count, count);
  return remainder(x, y);
}

template <class T>
Int ilogb(const Real<T>& x) {
  Int exponent(logb(x));
  exponent = codegraph::select(x == 0, FP_ILOGB0, exponent);
  return codegraph::select(isnan(x), FP_ILOGBNAN, exponent);
}

#define CODEGRAPH_INSTANTIATE(T)                                    \
  template Real<T> ldexp(const Real<T>&, const Int&);               \
  template Real<T> frexp(const Real<T>&, Int*);                     \
  template Real<T> modf(const Real<T>&, Real<T>*);                  \
  template Real<T> remquo<T>(const Real<T>&, const Real<T>&, Int*); \
  template Int ilogb(const Real<T>&);
CODEGRAPH_INSTANTIATE(float)
CODEGRAPH_INSTANTIATE(double)
#undef CODEGRAPH_INSTANTIATE

}  // namespace codegraph::traced

namespace codegraph::detail {

/// Ends on either side of 0 have no difference that is safe from overflow, and cancel nothing.
template <class T>
Real<T> interpolate(const Real<T>& a, const Real<T>& b, const Real<T>& t) {
  const Bool spans_zero = (min(a, b) <= 0) & (max(a, b) >= 0);
  const Real<T> near = t * b;
  const Real<T> weighted = near + (1 - t) * a;
  const Real<T> stepped = a + t * (b - a);
  const Bool is_above = (t > 1) == (b > a);
  const Real<T> bounded = select(is_above, max(stepped, b), min(stepped, b));
  return select(spans_zero, weighted, select(t == 1, b, bounded));
}

template Real<float> interpolate(const Real<float>&, const Real<float>&, const Real<float>&);
template Real<double> interpolate(const Real<double>&, const Real<double>&, const Real<double>&);

}  // namespace codegraph::detail
