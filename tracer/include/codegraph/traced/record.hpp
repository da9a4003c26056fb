// The library's side of a traced value. Arithmetic happens out of line, so that its results do not
// depend on the flags that the caller is compiled with.
#pragma once

#include <cstdint>

#include <codegraph/operation.hpp>

// A guard is known by the address that `detail::guard` returns to, which must be in the user's code
// even when nothing is optimised.
#define CODEGRAPH_GUARDS [[gnu::always_inline]] inline

namespace codegraph::detail {

/// A concrete value, and its place in a trace. All zero is the constant 0, in no trace.
struct Traced {
  Bits bits;
  std::uint32_t ref;
  std::uint32_t trace;
};

Traced apply(Operation operation, Traced a);
Traced apply(Operation operation, Traced a, Traced b);
Traced apply(Operation operation, const Traced& a, const Traced& b, const Traced& c);

/// Records that what follows holds only while `value` is what it is now.
void guard(Type type, Traced value);

}  // namespace codegraph::detail
