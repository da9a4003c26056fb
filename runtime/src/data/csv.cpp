#include <fmt/format.h>

#include <codegraph/error.hpp>
#include <codegraph/ir/text.hpp>

#include "data/csv_layout.hpp"
#include "data/csv_numbers.hpp"
#include "data/formats.hpp"
#include "system/parts.hpp"

namespace codegraph::detail {
namespace {

[[noreturn]] void refuse_field(const CsvLayout& layout, std::size_t column,
                               const Argument& argument) {
  const Records& records = layout.records;
  const std::string_view field = records.fields()[column];
  std::string fault = fmt::format("{} is not a number", quote(field));
  if (field.empty()) {
    fault = "a value is missing";
  } else if (parse_field(Type::float64, field, layout.decimal) ||
             parse_value(Type::boolean, field)) {
    fault = fmt::format("{} is no {}, which {} needs", quote(field), name_of(argument.type),
                        quote(argument.name));
  } else if (layout.decimal == '.' && parse_widest(field)) {
    fault = fmt::format("{} is out of range", quote(field));
  } else if (is_number(field)) {
    fault += fmt::format(" where the decimal mark is '{}'", layout.decimal);
  }
  throw Error(fmt::format("line {}, column {}: {}", records.line(), column + 1, fault));
}

void check_width(const CsvLayout& layout, std::size_t least) {
  const std::span<const std::string_view> fields = layout.records.fields();
  if (fields.size() >= least && fields.size() <= layout.width &&
      std::ranges::all_of(fields.first(layout.margin), &std::string_view::empty))
    return;
  const auto values =
      std::ranges::count_if(fields, [](std::string_view one) { return !one.empty(); });
  const bool is_text = std::ranges::none_of(fields, is_number);
  throw Error(fmt::format("line {}: {}", layout.records.line(),
                          is_text ? fmt::format("{} is not a row of numbers", quote(fields.back()))
                                  : fmt::format("the shape is wrong: it has {}, and needs {}",
                                                counted(static_cast<std::size_t>(values), "value"),
                                                layout.width - layout.margin)));
}

/// In one column, nothing else in a row shows that it is one. pandas writes `""` for a missing
/// value, and a spreadsheet `####` for one that is too wide.
void check_passed(const CsvLayout& layout, bool follows_data) {
  for (const auto& [text, line] : layout.records.passed()) {
    const bool is_too_wide =
        follows_data && text.size() > 2 && text.find_first_not_of('#') == std::string_view::npos;
    if (layout.width == 1 && (text == "\"\"" || is_too_wide))
      throw Error(fmt::format("line {}: a value is missing, where it has {}", line, quote(text)));
  }
}

Bytes read_rows(CsvLayout layout, const Argument& argument, bool follows_data) {
  const StandardArithmetic arithmetic;
  const std::size_t columns = layout.columns.size();
  const std::size_t least_width = columns == 0 ? 0 : std::ranges::max(layout.columns) + 1;
  Bytes elements;
  for (std::size_t at = 0; layout.records.next(); follows_data = true) {
    check_passed(layout, follows_data);
    check_width(layout, least_width);
    elements.resize((at + columns) * size_of(argument.type));
    for (const std::size_t column : layout.columns) {
      const std::optional<Bits> value =
          parse_field(argument.type, layout.records.fields()[column], layout.decimal);
      if (!value) refuse_field(layout, column, argument);
      write_element(argument.type, elements.data(), at++, *value);
    }
  }
  check_passed(layout, follows_data);
  return elements;
}

Bytes read_rows_in_parts(const CsvLayout& layout, const Argument& argument) {
  constexpr std::size_t least_part = std::size_t{1} << 20U;
  const std::vector<Records> runs =
      layout.records.split(count_parts(layout.records.rest().size(), least_part));
  std::vector<Bytes> parts(runs.size());
  try {
    run_parts(runs.size(), [&](std::size_t part) {
      CsvLayout own = layout;
      own.records = runs[part];
      parts[part] = read_rows(std::move(own), argument, part > 0);
    });
  } catch (const Error&) {
    return read_rows(layout, argument, false);  // Which meets the fault again, and knows its line.
  }
  for (const Bytes& part : std::span(parts).subspan(1)) parts.front().append(part);
  return std::move(parts.front());
}

}  // namespace

DynamicArray read_csv(std::string_view utf8, const Argument& argument, const ReadOptions& options) {
  const CsvLayout layout = find_layout(utf8, argument, options);
  Bytes elements = read_rows_in_parts(layout, argument);
  if (elements.empty()) throw Error("it has no numbers");
  const std::size_t columns = layout.columns.size();
  const std::size_t rows = elements.size() / size_of(argument.type) / columns;
  const std::size_t instances = count_instances(std::array{rows, columns}, argument);
  return adopt(std::move(elements), 0, argument.type, instances, argument.size);
}

void append_csv(std::span<const std::reference_wrapper<const DynamicArray>> arrays,
                std::size_t first, std::size_t end, char delimiter, std::string& text) {
  const StandardArithmetic arithmetic;
  for (std::size_t row = first; row < end; ++row) {
    const std::size_t start = text.size();
    for (const DynamicArray& array : arrays) {
      // Tools that read numbers take no `true`.
      const Type type = array.type() == Type::boolean ? Type::uint32 : array.type();
      for (std::size_t at = row * array.columns(); at < (row + 1) * array.columns(); ++at) {
        if (text.size() > start) text += delimiter;
        text += format_value(type, read_element(array.type(), array.bytes().data(), at));
      }
    }
    text += '\n';
  }
}

}  // namespace codegraph::detail
