#pragma once

#include "support/support.hpp"

namespace test {

/// Runs a batch of a body through `jit`, checks it against the same body on `double`, and returns
/// the report. The tolerance is there for libraries that have other code for `double`.
template <class Body>
cg::Report compare_with_plain(Body body, const std::vector<double>& x, std::size_t inputs,
                              std::size_t outputs, double tolerance) {
  const auto [f, actual, expected] = run_both_ways(body, x, inputs, outputs, /*learns=*/true);
  check_close(actual, expected, tolerance);
  return f.report();
}

template <class Span>
using NumberOf = std::remove_cv_t<typename Span::element_type>;

}  // namespace test
