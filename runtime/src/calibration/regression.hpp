#pragma once

#include <span>
#include <vector>

namespace codegraph::detail {

/// One measurement: `value` should be the sum of each amount times its coefficient.
struct Observation {
  std::vector<double> amounts;
  double value = 0;
  double scale = 1;  ///< What its error is a share of.
};

/// The coefficients, none negative, with the least sum of squared errors. One that no observation
/// has any of is 0.
std::vector<double> fit_nonnegative(std::span<const Observation> observations);

}  // namespace codegraph::detail
