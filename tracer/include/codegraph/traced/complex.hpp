// `std::complex` of traced reals. The standard library's own code serves for most of it. This has
// what it would do with branches, or less safely than for plain numbers, and arithmetic that mixes
// in plain ones.
#pragma once

#include <complex>

#include <codegraph/traced/math.hpp>

namespace codegraph::detail {

template <class T>
using Complex = std::complex<Real<T>>;

template <class T>
Complex<T> complex_quotient(const Complex<T>& a, const Complex<T>& b);
template <class T>
Complex<T> complex_root(const Complex<T>& z);
template <class T>
Complex<T> complex_exponential(const Complex<T>& z);
template <class T>
Complex<T> complex_tanh(const Complex<T>& z);
template <class T>
Complex<T> complex_power(const Complex<T>& base, const Complex<T>& exponent);

/// A plain number, or a plain complex one, as it is beside a traced complex one.
template <class T, PlainNumber Other>
Real<T> beside_complex(const Other& other) {
  return other;
}
template <class T, std::floating_point Other>
Complex<T> beside_complex(const std::complex<Other>& other) {
  return {other.real(), other.imag()};
}

}  // namespace codegraph::detail

/// It differs from the library's own in being made from plain numbers too, and in its quotient.
template <class T>
class std::complex<codegraph::Real<T>> {
 public:
  using value_type = codegraph::Real<T>;

  constexpr complex(const value_type& real = {}, const value_type& imag = {})
      : real_(real), imag_(imag) {}
  template <codegraph::detail::Number Other>
  constexpr complex(const Other& real) : real_(real) {}
  template <codegraph::detail::Number Other>
  constexpr complex(const complex<Other>& other) : real_(other.real()), imag_(other.imag()) {}

  constexpr value_type real() const { return real_; }
  constexpr value_type imag() const { return imag_; }
  constexpr void real(const value_type& value) { real_ = value; }
  constexpr void imag(const value_type& value) { imag_ = value; }

  complex& operator+=(const value_type& x) { return *this = {real_ + x, imag_}; }
  complex& operator-=(const value_type& x) { return *this = {real_ - x, imag_}; }
  complex& operator*=(const value_type& x) { return *this = {real_ * x, imag_ * x}; }
  complex& operator/=(const value_type& x) { return *this = {real_ / x, imag_ / x}; }

  template <class Other>
  complex& operator+=(const complex<Other>& z) {
    return *this = {real_ + z.real(), imag_ + z.imag()};
  }
  template <class Other>
  complex& operator-=(const complex<Other>& z) {
    return *this = {real_ - z.real(), imag_ - z.imag()};
  }
  template <class Other>
  complex& operator*=(const complex<Other>& z) {
    return *this = {real_ * z.real() - imag_ * z.imag(), real_ * z.imag() + imag_ * z.real()};
  }
  template <class Other>
  complex& operator/=(const complex<Other>& z) {
    return *this = codegraph::detail::complex_quotient(*this, complex(z));
  }

  // libstdc++'s functions ask every complex number for this.
  // NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
  constexpr complex __rep() const { return *this; }

 private:
  value_type real_;
  value_type imag_{};
};

#define CODEGRAPH_COMPLEX(T)                                                                     \
  template <>                                                                                    \
  inline codegraph::detail::Complex<T> std::exp(const codegraph::detail::Complex<T>& z) {        \
    return codegraph::detail::complex_exponential(z);                                            \
  }                                                                                              \
  template <>                                                                                    \
  inline codegraph::detail::Complex<T> std::tanh(const codegraph::detail::Complex<T>& z) {       \
    return codegraph::detail::complex_tanh(z);                                                   \
  }                                                                                              \
  template <>                                                                                    \
  inline codegraph::detail::Complex<T> std::tan(const codegraph::detail::Complex<T>& z) {        \
    const auto turned = codegraph::detail::complex_tanh<T>({-z.imag(), z.real()});               \
    return {turned.imag(), -turned.real()};                                                      \
  }                                                                                              \
  template <>                                                                                    \
  inline codegraph::Real<T> std::abs(const codegraph::detail::Complex<T>& z) {                   \
    return codegraph::traced::hypot(z.real(), z.imag());                                         \
  }                                                                                              \
  template <>                                                                                    \
  inline codegraph::Real<T> std::norm(const codegraph::detail::Complex<T>& z) {                  \
    const codegraph::Real<T> square = z.real() * z.real();                                       \
    return square + z.imag() * z.imag();                                                         \
  }                                                                                              \
  template <>                                                                                    \
  inline codegraph::detail::Complex<T> std::sqrt(const codegraph::detail::Complex<T>& z) {       \
    return codegraph::detail::complex_root(z);                                                   \
  }                                                                                              \
  template <>                                                                                    \
  inline codegraph::detail::Complex<T> std::pow(const codegraph::detail::Complex<T>& base,       \
                                                const codegraph::detail::Complex<T>& exponent) { \
    return codegraph::detail::complex_power(base, exponent);                                     \
  }
CODEGRAPH_COMPLEX(float)
CODEGRAPH_COMPLEX(double)
#undef CODEGRAPH_COMPLEX

namespace codegraph::traced {

#define CODEGRAPH_MIXED_COMPLEX(symbol)                                                \
  template <class T, class Other>                                                      \
  auto operator symbol(const detail::Complex<T>& a, const Other& b)                    \
      ->decltype(void(detail::beside_complex<T>(b)), detail::Complex<T>()) {           \
    return a symbol detail::beside_complex<T>(b);                                      \
  }                                                                                    \
  template <class T, class Other>                                                      \
  auto operator symbol(const Other& a, const detail::Complex<T>& b)                    \
      ->decltype(void(detail::beside_complex<T>(a)), detail::Complex<T>()) {           \
    return detail::beside_complex<T>(a) symbol b;                                      \
  }                                                                                    \
  template <class T, std::floating_point Plain>                                        \
  detail::Complex<T> operator symbol(const Real<T>& a, const std::complex<Plain>& b) { \
    return a symbol detail::beside_complex<T>(b);                                      \
  }                                                                                    \
  template <class T, std::floating_point Plain>                                        \
  detail::Complex<T> operator symbol(const std::complex<Plain>& a, const Real<T>& b) { \
    return detail::beside_complex<T>(a) symbol b;                                      \
  }
CODEGRAPH_MIXED_COMPLEX(+)
CODEGRAPH_MIXED_COMPLEX(-)
CODEGRAPH_MIXED_COMPLEX(*)
CODEGRAPH_MIXED_COMPLEX(/)
#undef CODEGRAPH_MIXED_COMPLEX

template <class T, detail::PlainNumber Other>
bool operator==(const detail::Complex<T>& a, const Other& b) {
  return a == Real<T>(b);
}

}  // namespace codegraph::traced
