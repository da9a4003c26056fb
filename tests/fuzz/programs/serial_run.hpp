// The reference: a script on plain numbers, with none of the library's arithmetic.
#pragma once

#include <codegraph/dynamic_array.hpp>

#include "fuzz/programs/layout.hpp"

namespace fuzz {

/// What is promised of an instance.
struct Promise {
  /// A division by zero or a bad index reached a result or a guard.
  bool must_fail = false;

  /// One steered a construct, whose result may not be needed.
  bool may_fail = false;

  /// It did something whose bits may differ, such as `fmin(0.0, -0.0)`.
  bool is_void = false;

  /// Its guards' outcomes.
  std::vector<std::uint64_t> path;
};

/// Runs one instance of a batch in place. Under `(fast)`, whatever could round makes it void.
Promise run_serially(const Node& script, const Layout& layout, std::span<cg::DynamicArray> batch,
                     std::size_t instance);

}  // namespace fuzz
