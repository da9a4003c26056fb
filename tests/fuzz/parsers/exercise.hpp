#pragma once

#include <codegraph/save.hpp>

namespace fuzz {

/// Whether a call's arrays are quick to make.
bool is_small(std::span<const codegraph::Argument> arguments);

/// Prints, lowers, emits and runs what was loaded, as far as it is small and sure to end. Its
/// arrays are no longer than they need be, so that a sanitizer sees a stray index.
void exercise(const codegraph::Saved& saved);

}  // namespace fuzz
