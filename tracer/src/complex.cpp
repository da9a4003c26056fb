#include <codegraph/traced.hpp>

namespace codegraph::detail {

/// Smith's method, which divides through by the divisor's larger part so that no square overflows.
template <class T>
Complex<T> complex_quotient(const Complex<T>& a, const Complex<T>& b) {
  const Real<T> width = fabs(b.real());
  const Bool is_steep = width < fabs(b.imag());
  const Real<T> large = select(is_steep, b.imag(), b.real());
  const Real<T> small = select(is_steep, b.real(), b.imag());
  const Real<T> ratio = select(large == 0, T(0), small / large);
  const Real<T> divisor = small * ratio + large;
  const Real<T> first = a.real() * ratio;
  const Real<T> second = a.imag() * ratio;
  const Real<T> real = select(is_steep, first + a.imag(), second + a.real()) / divisor;
  return {real, select(is_steep, second - a.real(), a.imag() - first) / divisor};
}

/// The larger part comes from a sum that cannot cancel, and the other from that.
template <class T>
Complex<T> complex_root(const Complex<T>& z) {
  const Real<T> half = fabs(z.real()) / 2;
  const Real<T> size = sqrt(half + hypot(half, z.imag() / 2));
  const Real<T> height = fabs(z.imag());
  const Bool is_infinite = isinf(height);
  const Real<T> large = select(is_infinite, height, size);
  const Real<T> small = select(is_infinite | (large == 0), large, height / (2 * large));
  const Bool is_left = z.real() < 0;
  const Real<T> real = select(is_left, small, large);
  return {real, copysign(select(is_left, large, small), z.imag())};
}

template <class T>
Complex<T> complex_exponential(const Complex<T>& z) {
  const Real<T> size = exp(z.real());
  return {size * cos(z.imag()), select(z.imag() == 0, z.imag(), size * sin(z.imag()))};
}

/// From the parts' own tangents, of which neither can overflow.
template <class T>
Complex<T> complex_tanh(const Complex<T>& z) {
  const Real<T> across = tanh(z.real());
  const Real<T> up = tan(z.imag());
  const Real<T> secant = 1 / cosh(z.real());
  const Real<T> product = across * up;
  const Real<T> divisor = 1 + product * product;
  return {across * (1 + up * up) / divisor, up * secant * secant / divisor};
}

template <class T>
Complex<T> complex_power(const Complex<T>& base, const Complex<T>& exponent) {
  const Complex<T> power = std::exp(exponent * std::log(base));
  const Bool is_zero = std::abs(base) == 0;
  const Real<T> of_zero = std::abs(exponent) == 0;
  const Real<T> real = select(is_zero, of_zero, power.real());
  return {real, select(is_zero, T(0), power.imag())};
}

#define CODEGRAPH_INSTANTIATE_COMPLEX(T)                                      \
  template Complex<T> complex_quotient(const Complex<T>&, const Complex<T>&); \
  template Complex<T> complex_root(const Complex<T>&);                        \
  template Complex<T> complex_exponential(const Complex<T>&);                 \
  template Complex<T> complex_tanh(const Complex<T>&);                        \
  template Complex<T> complex_power(const Complex<T>&, const Complex<T>&);
CODEGRAPH_INSTANTIATE_COMPLEX(float)
CODEGRAPH_INSTANTIATE_COMPLEX(double)
#undef CODEGRAPH_INSTANTIATE_COMPLEX

}  // namespace codegraph::detail
