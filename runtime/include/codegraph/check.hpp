// Comparing a function with the serial body, or the graph, that it stands for.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>

#include <codegraph/function.hpp>

namespace codegraph {

/// How a function's results differ from a body's. Any NaN equals any NaN.
struct Comparison {
  std::size_t elements = 0;   ///< Of all `out` and `inout` arguments.
  std::size_t differing = 0;  ///< Those with other bits.

  /// The largest difference, as a share of the largest finite magnitude that the body gave the same
  /// argument. It is infinite if they differ in an integer, a NaN or an infinity.
  double error = 0;

  std::string first_difference;  ///< For people. Empty if there is none.

  /// Whether all bits agree, as they do under `Math::exact` unless a function is approximate.
  explicit operator bool() const { return differing == 0; }
};

/// Prints one line. The text is for people, and may change.
std::ostream& operator<<(std::ostream& stream, const Comparison& comparison);

/// Runs `count` instances of a graph one operation at a time, with none of the compiler's passes.
/// Returns those that failed a guard, whose outputs are untouched.
std::vector<std::size_t> evaluate(const Graph& graph, std::size_t count,
                                  std::span<DynamicArray> arguments);

/// Compares those of two calls' arrays that are written.
Comparison compare(std::span<const Argument> arguments, std::span<const DynamicArray> results,
                   std::span<const DynamicArray> expected);

/// The `Comparison::error` that a right result may have. With 0, every bit must agree.
double usual_tolerance(const Program& program, Math math);

namespace detail {
Comparison check(const Function& function, const ErasedBody& body,
                 std::span<const Example* const> examples);
}

/// Runs the function, and the body on this thread, on copies of the arguments, which are declared
/// as for `trace`. The body runs on traced types but records nothing, so any size will do. That
/// tests a family's inference where it is to be used.
template <class Body, detail::Declaration... Declarations>
Comparison check(const Function& function, Body&& body, const Declarations&... arguments) {
  const std::array<const detail::Example*, sizeof...(arguments)> examples{&arguments...};
  return detail::check(function, detail::erase_body<Declarations...>(std::ref(body)), examples);
}

}  // namespace codegraph
