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

/// The addresses that an array takes. Two arrays share memory only if theirs overlap.
struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool overlaps(const AddressRange& other) const { return begin < other.end && other.begin < end; }
};

AddressRange addresses_of(const Passed& array);

}  // namespace codegraph::detail
