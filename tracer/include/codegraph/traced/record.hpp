// The library's side of a traced value. Arithmetic happens out of line, so that its results do not
// depend on the flags that the caller is compiled with.
#pragma once

#include <cstdint>

#include <codegraph/operation.hpp>

// A guard is known by the address that `detail::guard` returns to, which must be in the user's code
// even when nothing is optimised.
#define CODEGRAPH_GUARDS [[gnu::always_inline]] inline

namespace codegraph::detail {

/// A concrete value, and its place in a trace. All zero is the constant 0, in no trace. It is two
/// whole words so that it stays in registers, and of two types so that g++ does not make it a
/// vector.
struct Traced {
  Bits bits;
  std::int64_t place;

  static constexpr Traced at(std::uint32_t trace, std::uint32_t ref, Bits bits) {
    return {bits, static_cast<std::int64_t>(std::uint64_t{trace} << 32U | ref)};
  }
  constexpr std::uint32_t trace() const { return static_cast<std::uint32_t>(place >> 32U); }
  constexpr std::uint32_t ref() const { return static_cast<std::uint32_t>(place); }
};

Traced apply(Operation operation, Traced a);
Traced apply(Operation operation, Traced a, Traced b);
Traced apply(Operation operation, const Traced& a, const Traced& b, const Traced& c);

/// Records that what follows holds only while `value` is what it is now.
void guard(Type type, Traced value);

}  // namespace codegraph::detail
