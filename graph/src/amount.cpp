#include <codegraph/ir/amount.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <stdexcept>
#include <vector>

#include <codegraph/error.hpp>

namespace codegraph::detail {
namespace {

std::int64_t checked_sum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw std::overflow_error("a sum leaves 64 bits");
  return sum;
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw std::overflow_error("a product leaves 64 bits");
  return product;
}

}  // namespace

std::int64_t Amount::Factor::typical() const {
  if (kind == Kind::size) return second.typical();
  return kind == Kind::divided ? first.typical() / second.typical()
                               : std::max(first.typical(), second.typical());
}

Amount Amount::Factor::at(std::span<const Amount> sizes) const {
  if (kind == Kind::size) return sizes[static_cast<std::size_t>(first.fixed())];
  return kind == Kind::divided ? quotient(first.at(sizes), second.fixed())
                               : larger(first.at(sizes), second.at(sizes));
}

std::string Amount::Factor::text(std::span<const std::string> names,
                                 std::string_view widening) const {
  std::vector<std::string> wide;
  for (std::size_t which = 0; which < size_limit; ++which) {
    const std::string name = which < names.size() ? names[which] : size_name(which);
    if (kind == Kind::size && first == static_cast<std::int64_t>(which)) return name;
    wide.push_back(std::string(widening) + name);
  }
  return kind == Kind::divided
             ? fmt::format("({} / {})", first.text(wide), second.fixed())
             : fmt::format("({0} > {1} ? {0} : {1})", first.text(wide), second.text(wide));
}

std::strong_ordering Amount::Factor::operator<=>(const Factor& other) const {
  if (kind != other.kind) return kind <=> other.kind;
  return first == other.first ? order(second, other.second) : order(first, other.first);
}

struct Amount::Formula {
  using Factors = std::vector<Factor>;  ///< Sorted.

  std::map<Factors, std::int64_t> coefficients;  ///< None is 0.

  void add(const Factors& product, std::int64_t coefficient) {
    std::int64_t& sum = coefficients[product];
    sum = checked_sum(sum, coefficient);
    if (sum == 0) coefficients.erase(product);
  }

  std::int64_t common_divisor(std::int64_t with) const {
    for (const std::int64_t coefficient : coefficients | std::views::values)
      with = std::gcd(with, coefficient);
    return with;
  }
};

Amount Amount::of(Formula formula) {
  Amount amount;
  bool is_open = false;
  for (const auto& [product, coefficient] : formula.coefficients) {
    std::int64_t value = coefficient;
    for (const Factor& factor : product) value = checked_product(value, factor.typical());
    amount.typical_ = checked_sum(amount.typical_, value);
    is_open = is_open || !product.empty();
  }
  if (is_open) amount.formula_ = std::make_shared<const Formula>(std::move(formula));
  return amount;
}

Amount Amount::of(Factor factor) {
  Formula formula;
  formula.add({std::move(factor)}, 1);
  return of(std::move(formula));
}

Amount::Formula Amount::formula() const {
  if (formula_) return *formula_;
  Formula constant;
  constant.add({}, typical_);
  return constant;
}

Amount Amount::size(std::size_t which, std::int64_t typical) {
  return of(Factor{Factor::Kind::size, static_cast<std::int64_t>(which), typical});
}

std::vector<Amount> Amount::sizes(std::size_t count) {
  std::vector<Amount> all;
  while (all.size() < count) all.push_back(size(all.size(), 1));
  return all;
}

void Amount::refuse_open() const {
  throw InternalError(fmt::format("{} was taken for a fixed number", text()));
}

Amount Amount::at(std::span<const Amount> sizes) const {
  if (is_fixed()) return *this;
  Amount sum;
  for (const auto& [product, coefficient] : formula_->coefficients) {
    Amount term = coefficient;
    for (const Factor& factor : product) term *= factor.at(sizes);
    sum += term;
  }
  return sum;
}

double Amount::magnitude_at(std::span<const Amount> sizes) const {
  double sum = 0;
  for (const Formula terms = formula(); const auto& [product, coefficient] : terms.coefficients) {
    auto term = static_cast<double>(coefficient);
    for (const Factor& factor : product) term *= static_cast<double>(factor.at(sizes).fixed());
    sum += std::abs(term);
  }
  return sum;
}

Amount Amount::magnitude() const {
  Amount sum;
  for (const auto& [coefficient, factors] : products()) {
    Amount term = checked_product(coefficient, coefficient < 0 ? -1 : 1);
    for (const Factor& factor : factors) {
      if (factor.kind == Factor::Kind::size) term *= of(factor);
      if (factor.kind == Factor::Kind::divided) term *= factor.first.magnitude();
      if (factor.kind == Factor::Kind::maximum)
        term *= bound_of(factor.first.magnitude(), factor.second.magnitude());
    }
    sum += term;
  }
  return sum;
}

std::vector<Amount::Product> Amount::products() const {
  const Formula terms = formula();
  std::vector<Product> all;
  all.reserve(terms.coefficients.size());
  for (const auto& [factors, coefficient] : terms.coefficients)
    all.push_back({coefficient, factors});
  return all;
}

std::size_t Amount::count_factors() const {
  if (is_fixed() || formula_->coefficients.size() != 1) return 0;
  const auto& [product, coefficient] = *formula_->coefficients.begin();
  const auto is_size = [](const Factor& factor) { return factor.kind == Factor::Kind::size; };
  return coefficient == 1 && std::ranges::all_of(product, is_size) ? product.size() : 0;
}

bool Amount::is_multiple_of(std::int64_t factor) const {
  return is_fixed() ? typical_ % factor == 0 : formula_->common_divisor(factor) == factor;
}

std::string Amount::text(std::span<const std::string> names, std::string_view widening) const {
  if (is_fixed()) return fmt::to_string(typical_);
  std::vector<std::pair<Formula::Factors, std::int64_t>> terms(formula_->coefficients.begin(),
                                                               formula_->coefficients.end());
  std::ranges::sort(terms, [](const auto& a, const auto& b) {
    return a.first.size() != b.first.size() ? a.first.size() > b.first.size() : a.first < b.first;
  });
  std::string sum;
  for (const auto& [product, coefficient] : terms) {
    std::vector<std::string> factors;
    if (std::abs(coefficient) != 1 || product.empty())
      factors.push_back(fmt::to_string(std::abs(coefficient)));
    for (const Factor& factor : product) factors.push_back(factor.text(names, widening));
    if (!sum.empty()) sum += coefficient < 0 ? " - " : " + ";
    if (sum.empty() && coefficient < 0) sum += '-';
    sum += fmt::format("{}", fmt::join(factors, " * "));
  }
  return terms.size() > 1 || sum.starts_with('-') ? fmt::format("({})", sum) : sum;
}

Amount operator+(const Amount& a, const Amount& b) {
  if (a.is_fixed() && b.is_fixed()) return checked_sum(a.typical_, b.typical_);
  Amount::Formula sum = a.formula();
  const Amount::Formula other = b.formula();
  for (const auto& [product, coefficient] : other.coefficients) sum.add(product, coefficient);
  return Amount::of(std::move(sum));
}

Amount operator*(const Amount& a, const Amount& b) {
  if (a.is_fixed() && b.is_fixed()) return checked_product(a.typical_, b.typical_);
  const Amount::Formula left = a.formula();
  const Amount::Formula right = b.formula();
  Amount::Formula result;
  for (const auto& [first, of_first] : left.coefficients) {
    for (const auto& [second, of_second] : right.coefficients) {
      Amount::Formula::Factors product;
      std::ranges::merge(first, second, std::back_inserter(product));
      result.add(product, checked_product(of_first, of_second));
    }
  }
  return Amount::of(std::move(result));
}

Amount quotient(const Amount& dividend, std::int64_t divisor) {
  if (dividend.is_fixed()) return dividend.typical_ / divisor;
  Amount::Formula reduced = dividend.formula();
  const std::int64_t common = reduced.common_divisor(divisor);
  for (auto& [product, coefficient] : reduced.coefficients) coefficient /= common;
  Amount rest = Amount::of(std::move(reduced));
  if (common == divisor) return rest;
  return Amount::of({Amount::Factor::Kind::divided, std::move(rest), divisor / common});
}

Amount larger(const Amount& a, const Amount& b) {
  const Amount lead = a - b;
  if (lead.is_fixed()) return lead.typical_ >= 0 ? a : b;
  // Each size is 1 more than a number that is not negative, and nor is a product of such numbers.
  static const auto* const sizes = [] {
    auto* all = new std::vector<Amount>;
    while (all->size() < Amount::size_limit) all->push_back(Amount::size(all->size(), 0) + 1);
    return all;
  }();
  const Amount::Formula from_one = lead.at(*sizes).formula();
  const auto has_sign = [&](int sign) {
    return std::ranges::all_of(from_one.coefficients, [&](const auto& term) {
      return term.second * sign > 0 && std::ranges::all_of(term.first, [](const auto& factor) {
               return factor.kind == Amount::Factor::Kind::size;
             });
    });
  };
  if (has_sign(1)) return a;
  if (has_sign(-1)) return b;
  return Amount::of({Amount::Factor::Kind::maximum, a, b});
}

Amount bound_of(const Amount& a, const Amount& b) {
  Amount::Formula lead = (b - a).formula();
  std::erase_if(lead.coefficients, [](const auto& term) { return term.second < 0; });
  return a + Amount::of(std::move(lead));
}

std::strong_ordering order(const Amount& a, const Amount& b) {
  if (a.typical_ != b.typical_ || a.formula_ == b.formula_) return a.typical_ <=> b.typical_;
  if (a.is_fixed() || b.is_fixed()) return b.is_fixed() <=> a.is_fixed();
  return a.formula_->coefficients <=> b.formula_->coefficients;
}

std::string size_name(std::size_t which) { return fmt::format("size{}", which); }

}  // namespace codegraph::detail
