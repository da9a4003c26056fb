#include <cmath>

#include "context.hpp"
#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

/// A constant expression for the host's compiler, which is not the one that a kernel may have.
std::string entry_text(Type type, Bits value) {
  if (type == Type::boolean) return fmt::to_string(value);
  const auto number = from_bits<double>(convert(value, type, Type::float64));
  if (std::isfinite(number)) return literal(dialect_of({}), type, value);
  const std::string_view sign = std::signbit(number) ? "-" : "";
  const std::string_view suffix = type == Type::float32 ? "f" : "";
  if (std::isinf(number)) return fmt::format("{}__builtin_inf{}()", sign, suffix);
  return fmt::format("{}__builtin_nan{}(\"\")", sign, suffix);
}

}  // namespace

std::string TableSet::add(const Buffer& table) {
  auto found = std::ranges::find_if(tables_, [&](const Buffer& known) {
    return known.type == table.type && known.narrow_bytes == table.narrow_bytes &&
           (known.contents == table.contents || *known.contents == *table.contents);
  });
  if (found == tables_.end()) found = tables_.insert(found, table);
  return fmt::format("entries{}", found - tables_.begin());
}

void TableSet::print(Writer& out) const {
  for (const Buffer& table : tables_) {
    out.blank();
    out.open("alignas(64) const {} entries{}[{}] =", element_type_of(table),
             &table - tables_.data(), table.size);
    std::string line;
    for (std::int64_t at = 0; std::cmp_less(at, table.size); ++at) {
      const std::string entry = entry_text(table.type, table.entry(at));
      if (line.size() + entry.size() > 96) out.line("{}", std::exchange(line, {}));
      line += (line.empty() ? "" : " ") + entry + ',';
    }
    out.line("{}", line);
    out.close(";");
  }
}

}  // namespace codegraph::detail
