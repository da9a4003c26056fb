// Numbers as people and spreadsheets write them.
#pragma once

#include <codegraph/ir/semantics.hpp>

namespace codegraph::detail {

/// A field's value, where the decimal mark is `.` or `,`. The other, an apostrophe or a space may
/// part its thousands.
std::optional<Bits> parse_field(Type type, std::string_view field, char decimal);

/// Whether it has a value with either mark. A truth value counts.
bool is_number(std::string_view field);

/// Whether it was more likely meant for a number than for a name: `1.O`, `$5`, `N/A`.
bool resembles_number(std::string_view field);

}  // namespace codegraph::detail
