#pragma once

#include <codegraph/traced/record.hpp>

namespace codegraph::detail {

inline std::span<const Traced> traced_of(const Elements& elements) {
  return {static_cast<const Traced*>(elements.data), elements.size};
}

/// `gather`, whatever loop it is in.
Traced gather_now(const Elements& elements, Position position);

}  // namespace codegraph::detail
