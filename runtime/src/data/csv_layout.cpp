#include "data/csv_layout.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include <codegraph/error.hpp>
#include <codegraph/ir/text.hpp>

#include "data/csv_numbers.hpp"

namespace codegraph::detail {
namespace {

using Fields = std::span<const std::string_view>;

/// A file that has no numbers within so many records has none.
constexpr int most_heading_records = 200;

/// Those that are least often part of a number come first.
std::string list_delimiters(std::string_view& text) {
  if (text.size() < 6 || !spells(text.substr(0, 4), "sep=") || !is_control(text[5]))
    return "\t;|, ";
  const char named = text[4];
  text.remove_prefix(5);
  return {named};
}

/// The element that a column's name stands for: `x[2]`, `x_2` or `x2`, or `x` for an only one.
std::optional<std::size_t> element_named(std::string_view name, const Argument& argument) {
  if (!name.starts_with(argument.name)) return std::nullopt;
  name.remove_prefix(argument.name.size());
  if (name.empty()) return argument.size == 1 ? std::optional(std::size_t{0}) : std::nullopt;
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  if (name.starts_with('_')) name.remove_prefix(1);
  return std::ranges::all_of(name, is_digit) ? parse_value(Type::uint64, name) : std::nullopt;
}

/// If a header names each of the argument's elements, their columns.
std::vector<std::size_t> find_named_columns(const Records& header, const Argument& argument) {
  const Fields names = header.fields();
  if (names.size() < std::max<std::size_t>(argument.size, 2) ||
      std::ranges::any_of(names, is_number))
    return {};
  std::vector<std::size_t> columns(argument.size, names.size());
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::optional<std::size_t> element = element_named(names[at], argument);
    if (!element) continue;
    if (*element >= argument.size) return {};
    if (std::exchange(columns[*element], at) != names.size())
      throw Error(
          fmt::format("line {}: two columns have the name {}", header.line(), quote(names[at])));
  }
  return std::ranges::count(columns, names.size()) == 0 ? columns : std::vector<std::size_t>();
}

/// Columns that are taken in order must not have names, such as `X2` and `X1`, that say otherwise.
void check_order(Fields names, std::size_t line, const Argument& argument) {
  const Argument lower{lower_case(argument.name), argument.role, argument.type, argument.size};
  for (std::size_t at = 1; at < names.size(); ++at) {
    const std::optional<std::size_t> element = element_named(lower_case(names[at]), lower);
    if (element && element_named(lower_case(names[at - 1]), lower) > element) {
      throw Error(fmt::format(
          "line {}: the order of the columns is ambiguous, since {} comes before {}: put them in "
          "order, or give them a header of {}, and so on",
          line, quote(names[at - 1]), quote(names[at]), quote(argument.name + "[0]")));
    }
  }
}

/// NumPy writes a header as a comment.
void check_headers(const CsvLayout& layout, const Argument& argument) {
  check_order(layout.records.fields(), layout.records.line(), argument);
  Records first = layout.records;
  if (!first.next() || first.passed().empty()) return;
  const auto [comment, line] = first.passed().back();
  if (Records header(comment.substr(1), first.delimiter()); header.next())
    check_order(header.fields(), line, argument);
}

bool is_all_numbers(Fields fields) {
  return std::ranges::all_of(fields,
                             [](std::string_view one) { return one.empty() || is_number(one); });
}

std::size_t count_margin(Fields fields) {
  return static_cast<std::size_t>(std::ranges::find_if_not(fields, &std::string_view::empty) -
                                  fields.begin());
}

bool is_all_words(Fields fields) { return std::ranges::none_of(fields, resembles_number); }

/// Whether a record that comes before the landmark is a title or a header, and not data with a
/// fault.
bool is_heading(Records record, const Records& landmark) {
  const Fields fields = record.fields();
  const std::size_t width = landmark.fields().size();
  if (is_all_words(fields)) return true;
  if (is_number(fields[count_margin(fields)])) return false;
  if (fields.size() != width) return true;
  while (record.next() && record.line() < landmark.line()) {
    if (record.fields().size() == width && is_all_words(record.fields())) return true;
  }
  return false;
}

/// Whether the rows to come begin with their own numbers.
bool has_row_numbers(Records rows) {
  return rows.next() && rows.fields().front() == "0" &&
         (!rows.next() || rows.fields().front() == "1");
}

/// pandas numbers the columns that have no names.
bool counts_from_zero(Fields fields) {
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (fields[at] != fmt::to_string(at)) return false;
  }
  return !fields.empty();
}

/// The first record that is all numbers, or names the argument's columns, by whichever delimiter.
Records find_landmark(std::string_view text, std::string_view delimiters,
                      const Argument& argument) {
  std::optional<Records> best;
  // One value alone is a record by any delimiter. A space may also be in a title or in a number.
  const auto rank = [](const Records& records) {
    return std::pair(records.line(), records.fields().size() == 1);
  };
  for (const char delimiter : delimiters) {
    Records records(text, delimiter);
    for (int read = 0; read < most_heading_records && records.next(); ++read) {
      if (best && records.line() > best->line()) break;
      const bool is_named = delimiter != ' ' && !find_named_columns(records, argument).empty();
      if (!is_named && !is_all_numbers(records.fields())) continue;
      if (!best || rank(records) < rank(*best)) best = records;
      break;
    }
  }
  if (best) return *best;

  // The last record is the likeliest to be data, whose fault the reader will then name.
  std::string_view last = trim(text);
  last.remove_prefix(last.find_last_of("\r\n") + 1);
  const auto* used = std::ranges::find_if(
      delimiters, [&](char one) { return last.find(one) != std::string_view::npos; });
  Records records(text, used != delimiters.end() && *used != ' ' ? *used : ',');
  while (records.next()) {
    if (std::ranges::any_of(records.fields(), resembles_number)) return records;
  }
  throw Error("it has no numbers");
}

CsvLayout find_columns(std::string_view text, std::string_view delimiters,
                       const Argument& argument) {
  const Records landmark = find_landmark(text, delimiters, argument);
  const std::size_t width = landmark.fields().size();
  if (std::vector<std::size_t> named = find_named_columns(landmark, argument); !named.empty()) {
    Records units = landmark;
    const bool has_units = units.next() && is_all_words(units.fields());
    return {has_units ? units : landmark, std::move(named), width};
  }

  CsvLayout layout{.records = Records(text, landmark.delimiter()), .width = width};
  Records ahead = layout.records;
  while (ahead.next() && ahead.line() < landmark.line() && is_heading(ahead, landmark))
    layout.records = ahead;
  layout.margin = count_margin(landmark.fields());
  if (layout.margin == 1 && ahead.line() == landmark.line() &&
      counts_from_zero(ahead.fields().subspan(1))) {
    if (Records next = ahead; next.next() && !next.fields().front().empty()) {
      layout.records = ahead;
      layout.margin = 0;
    }
  }
  // A first column that the header gives no name is an index, unless the values need it and it does
  // not count the rows.
  const Fields header = layout.records.fields();
  const bool has_index = header.size() == width && header.front().empty() &&
                         (width != argument.size || has_row_numbers(layout.records));
  if (layout.margin > 0 && width == argument.size && !has_index) layout.margin = 0;
  const std::size_t first = std::max<std::size_t>(layout.margin, has_index ? 1 : 0);
  layout.columns.resize(width - first);
  std::iota(layout.columns.begin(), layout.columns.end(), first);
  check_headers(layout, argument);
  return layout;
}

/// The first value that only one mark can read decides. `1,234` and `1.234` decide nothing.
char find_decimal(const CsvLayout& layout) {
  Records records = layout.records;
  if (!records.next()) return '.';
  const char delimiter = records.delimiter();
  const auto lacks = [data = records.rest()](char c) {
    return data.find(c) == std::string_view::npos;
  };
  const auto [usual, unusual] = delimiter == ';' ? std::pair(',', '.') : std::pair('.', ',');
  if (lacks(delimiter == ',' ? '"' : unusual)) return usual;

  std::string doubt;
  do {
    for (const std::size_t column : layout.columns) {
      const std::string_view field =
          column < records.fields().size() ? records.fields()[column] : "";
      const std::optional<Bits> by_point = parse_field(Type::float64, field, '.');
      const std::optional<Bits> by_comma = parse_field(Type::float64, field, ',');
      if (by_point.has_value() != by_comma.has_value()) return by_point ? '.' : ',';
      if (by_point != by_comma && doubt.empty() && field.find(unusual) != std::string_view::npos) {
        doubt = fmt::format(
            "line {}: {} is ambiguous, since '{}' may mark its decimals or its thousands",
            records.line(), quote(field), unusual);
      }
    }
  } while (records.next());
  if (!doubt.empty()) throw Error(doubt + ": say which is the decimal mark (--decimal)");
  return usual;
}

}  // namespace

CsvLayout find_layout(std::string_view text, const Argument& argument, const ReadOptions& options) {
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // How DOS ended a file.
  std::string delimiters = list_delimiters(text);
  // One column of decimal commas has no delimiter at all.
  const bool is_unquoted = text.find('"') == std::string_view::npos;
  if (options.decimal == ',' && is_unquoted && delimiters.size() > 1) std::erase(delimiters, ',');
  CsvLayout layout = find_columns(text, delimiters, argument);
  layout.decimal = options.decimal != 0 ? options.decimal : find_decimal(layout);

  Records first = layout.records;
  if (!first.next() || layout.columns.size() != first.fields().size()) return layout;
  const Fields fields = first.fields();
  if (argument.size == 1 && fields.size() == 2 && first.delimiter() == ',' && is_unquoted &&
      is_number(fmt::format("{},{}", fields[0], fields[1])) &&
      fields[0].find('.') == std::string_view::npos) {
    throw Error(fmt::format(
        "line {}: the shape is wrong or ambiguous: {} needs 1 value in each row, and '{},{}' is 2 "
        "unless the decimal mark is a comma (--decimal ,). A comma between thousands needs quotes",
        first.line(), quote(argument.name), fields[0], fields[1]));
  }
  const std::size_t line = first.line();
  if (Records top(text, first.delimiter());
      layout.width == 1 && top.next() && top.line() + 1 == layout.records.line()) {
    options.on_note(fmt::format("line {} is taken for a header, and not for data: {}",
                                layout.records.line(), quote(layout.records.fields().front())));
  }
  if (fields.size() > 1 && counts_from_zero(fields) && layout.records.line() == 0 && first.next() &&
      first.fields().front().find('.') != std::string_view::npos) {
    options.on_note(fmt::format(
        "line {} is read as data, though it may be a header that numbers the columns", line));
  }
  return layout;
}

}  // namespace codegraph::detail
