#pragma once

#include <span>
#include <string>
#include <string_view>

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

/// A function of ours that stands in for a language's own.
struct OwnFunction {
  Operation operation;
  std::string_view name;
  std::string_view definition;  ///< After a line break.
  std::string_view callee;      ///< Likewise, of a function that only it calls.
};

/// The words in which the three languages differ. Each `{}` stands for an operand.
struct Dialect {
  std::string_view title;
  std::string_view choice;          ///< Of a condition and two values.
  std::string_view float32_suffix;  ///< Of a function's name.
  std::string_view float32_of_bits;
  std::string_view float64_of_bits;
  std::string_view bits_of_float32;
  std::string_view bits_of_float64;
  std::span<const OwnFunction> own_functions;
  std::string_view sine_and_cosine;  ///< If it is quicker: a function of an angle and two pointers.

  /// Where no pragma stops the compiler from fusing: sums and differences that it leaves alone.
  std::span<const OwnFunction> unfused;

  // For a GPU:
  std::string_view helper;         ///< What a function that kernels call is declared with.
  std::string_view kernel;         ///< Of the threads in a block.
  std::string_view hungry_kernel;  ///< The same, and the fewest blocks on a multiprocessor.
  std::string_view unroll;         ///< By as much as its compiler will keep loads in flight for.
  std::string_view global;
  std::string_view local;  ///< Of a pointer into shared memory.
  std::string_view no_alias;
  std::string_view aligned;   ///< A statement that a pointer is on 16 bytes, if there is one.
  std::string_view prefetch;  ///< One that asks the last cache for what it points at, likewise.
  std::string_view obscure;   ///< Ones that hide how a global pointer was worked out, likewise.
  std::string_view shared;
  std::string_view barrier;
  std::string_view increment;  ///< Of a pointer to a uint32, atomically. It gives the old value.
  std::string_view block_number;
  std::string_view blocks;  ///< In the launch.
  std::string_view lane_number;

  // Where a warp's lanes can read one another's values:
  std::string_view from_lane;     ///< Of a value and a lane.
  std::string_view from_partner;  ///< Of a value and the bits in which the other lane differs.
};

const Dialect& dialect_of(const Target& target);

/// The same in every dialect, thanks to `type_definitions`.
std::string_view value_type(Type type);
std::string_view type_definitions();

std::string function_name(const Dialect& dialect, Operation operation);

/// Text that means exactly this value.
std::string literal(const Dialect& dialect, Type type, Bits value);

}  // namespace codegraph::detail
