#pragma once

#include <span>

#include <codegraph/passed.hpp>

namespace codegraph::detail {

/// Throws an `Error` that names the argument, unless what was passed suits what was declared and
/// nothing written overlaps anything else. Converts each scalar, and points its `data` at it.
void check_call(std::span<const Argument> arguments, std::span<Passed> passed, std::size_t count);

}  // namespace codegraph::detail
