#include "data/csv_numbers.hpp"

#include <codegraph/ir/text.hpp>

namespace codegraph::detail {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

std::string_view leading_digits(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_digit)};
}

char swap_marks(char c) {
  if (c == '.') return ',';
  return c == ',' ? '.' : c;
}

/// Takes one from the front of the text, if exactly three digits follow it.
bool take_thousands_mark(std::string_view& text, char decimal) {
  for (const std::string_view mark :
       {decimal == '.' ? "," : ".", "'", " ", "\u00A0", "\u202F", "\u2019"}) {
    if (text.starts_with(mark) && leading_digits(text.substr(mark.size())).size() == 3)
      return take_prefix(text, mark);
  }
  return false;
}

/// The same number as C would have it, or else text that is none.
void spell_plainly(std::string_view text, char decimal, std::string& plain) {
  plain.clear();
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) {
    plain += '-';
  } else if (take_prefix(text, "+")) {
    plain += '+';
  }
  const std::string_view first = leading_digits(text);
  const bool may_be_grouped = !first.empty() && first.size() <= 3 && first.front() != '0';
  do {
    const std::string_view digits = leading_digits(text);
    plain += digits;
    text.remove_prefix(digits.size());
  } while (may_be_grouped && !text.starts_with(decimal) && take_thousands_mark(text, decimal));

  for (const char c : text) {
    const bool is_fortran_exponent = lower_case(c) == 'd';
    const char spelt = is_fortran_exponent ? 'e' : c;
    plain += decimal == ',' ? swap_marks(spelt) : spelt;
  }
}

}  // namespace

std::optional<Bits> parse_field(Type type, std::string_view field, char decimal) {
  // Most fields are as C would have them, but for the mark.
  if (decimal == '.') {
    if (const std::optional<Bits> value = parse_value(type, field)) return value;
  } else if (std::array<char, 32> swapped{}; field.size() <= swapped.size()) {
    std::ranges::transform(field, swapped.begin(), swap_marks);
    if (const std::optional<Bits> value = parse_value(type, {swapped.data(), field.size()}))
      return value;
  }
  static thread_local std::string plain;
  spell_plainly(field, decimal, plain);
  return parse_value(type, plain);
}

bool is_number(std::string_view field) {
  return parse_field(Type::float64, field, '.') || parse_field(Type::float64, field, ',') ||
         parse_value(Type::boolean, field);
}

bool resembles_number(std::string_view field) {
  if (is_number(field) || field.starts_with('#')) return true;
  for (const std::string_view missing : {"na", "n/a", "null", "none", "missing", "-", ".", "?"}) {
    if (spells(field, missing)) return true;
  }
  const auto digits = std::ranges::count_if(field, is_digit);
  return digits > 0 && !is_letter(field.front()) &&
         std::ranges::count_if(field, is_letter) <= digits;
}

}  // namespace codegraph::detail
