// The integers of a program: extents, strides, offsets, lengths and repeat counts.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace codegraph::detail {

/// An integer that is *fixed*, or that is *open*: a formula in the sizes of a family. A formula is
/// a polynomial in the sizes and in quotients and maxima of other amounts, kept in one form, so two
/// amounts are equal only if they are at every size.
///
/// Arithmetic that leaves 64 bits throws `std::overflow_error`.
class Amount {
 public:
  Amount() = default;
  Amount(std::int64_t number) : typical_(number) {}  // NOLINT(google-explicit-constructor)

  struct Factor;
  struct Product;

  /// How many sizes there may be.
  static constexpr std::size_t size_limit = 12;

  /// One of the sizes.
  static Amount size(std::size_t which, std::int64_t typical);

  /// The first few sizes, for work in which their typical values play no part. Each is typically 1.
  static std::vector<Amount> sizes(std::size_t count);

  bool is_fixed() const { return formula_ == nullptr; }

  /// Its value at the typical sizes. That may guide a choice, but never justify one.
  std::int64_t typical() const { return typical_; }

  /// The same for a count. One that is open has something to count at some sizes.
  std::int64_t typical_count() const { return is_fixed() || typical_ > 0 ? typical_ : 1; }

  /// Throws `InternalError` if it is open.
  std::int64_t fixed() const {
    if (!is_fixed()) refuse_open();
    return typical_;
  }

  /// With other amounts for its sizes.
  Amount at(std::span<const Amount> sizes) const;

  /// The sum of its terms' magnitudes at some sizes, which no step of working it out exceeds.
  double magnitude_at(std::span<const Amount> sizes) const;

  /// The same as a polynomial in the sizes alone, which may be larger.
  Amount magnitude() const;

  /// What it is the sum of.
  std::vector<Product> products() const;

  /// How many sizes it is the product of, with nothing else; or 0.
  std::size_t count_factors() const;

  /// Whether it is one at every size.
  bool is_multiple_of(std::int64_t factor) const;

  /// An expression in C, with `names` for the sizes. It is in brackets unless it is a product.
  /// `widening` goes before each size inside a quotient or a maximum.
  std::string text(std::span<const std::string> names = {}, std::string_view widening = "") const;

  friend Amount operator+(const Amount& a, const Amount& b);
  friend Amount operator*(const Amount& a, const Amount& b);
  friend Amount operator-(const Amount& a) { return a * -1; }
  friend Amount operator-(const Amount& a, const Amount& b) { return a + -b; }
  Amount& operator+=(const Amount& other) { return *this = *this + other; }
  Amount& operator-=(const Amount& other) { return *this = *this - other; }
  Amount& operator*=(const Amount& other) { return *this = *this * other; }

  /// The divisor is positive, and divides the dividend if that is negative.
  friend Amount quotient(const Amount& dividend, std::int64_t divisor);
  friend Amount larger(const Amount& a, const Amount& b);

  /// A polynomial that is at least either of two: it has the larger coefficient of each term.
  friend Amount bound_of(const Amount& a, const Amount& b);

  friend bool operator==(const Amount& a, const Amount& b) { return order(a, b) == 0; }

  /// An order for sorting, which among open amounts says nothing of their values.
  friend std::strong_ordering order(const Amount& a, const Amount& b);

 private:
  struct Formula;

  static Amount of(Formula formula);
  static Amount of(Factor factor);
  Formula formula() const;
  [[noreturn]] void refuse_open() const;

  std::int64_t typical_ = 0;
  std::shared_ptr<const Formula> formula_;
};

struct Amount::Factor {
  enum class Kind : std::uint8_t { size, divided, maximum };

  Kind kind = Kind::size;
  Amount first;   ///< Of a size: which.
  Amount second;  ///< Of a size: its typical value.

  std::int64_t typical() const;
  Amount at(std::span<const Amount> sizes) const;
  std::string text(std::span<const std::string> names, std::string_view widening) const;

  bool operator==(const Factor&) const = default;
  std::strong_ordering operator<=>(const Factor& other) const;
};

struct Amount::Product {
  std::int64_t coefficient = 0;
  std::vector<Factor> factors;
};

inline Amount smaller(const Amount& a, const Amount& b) { return -larger(-a, -b); }

/// Whether that is plain to see at every size.
inline bool is_at_most(const Amount& a, const Amount& b) { return larger(a, b) == b; }

/// How many pieces of some length cover it.
inline Amount pieces_in(const Amount& whole, std::int64_t piece) {
  return quotient(whole + (piece - 1), piece);
}

/// What generated code calls a size.
std::string size_name(std::size_t which);

}  // namespace codegraph::detail
