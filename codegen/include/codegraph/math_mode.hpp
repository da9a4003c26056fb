#pragma once

#include <cstdint>

namespace codegraph {

/// How much freedom a kernel has with arithmetic.
enum class Math : std::uint8_t {
  /// The body's own bits for `+ - * / sqrt fma`, comparisons, conversions and integers.
  exact,
  /// May also fuse and reassociate. It never drops a NaN or an infinity.
  fast
};

}  // namespace codegraph
