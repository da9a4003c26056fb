#pragma once

#include <span>

#include <codegraph/dynamic_array.hpp>
#include <codegraph/passed.hpp>

namespace codegraph::detail {

/// Throws an `Error` that names the argument, unless what was passed suits what was declared and
/// nothing written overlaps anything else. Converts each scalar, and points its `data` at it.
void check_call(std::span<const Argument> arguments, std::span<Passed> passed, std::size_t count);

/// A call's arguments, still to be checked, from arrays that it borrows.
std::vector<Passed> pass_arrays(std::span<const Argument> arguments,
                                std::span<DynamicArray> arrays);

}  // namespace codegraph::detail
