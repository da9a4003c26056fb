// This file is compiled with -ffast-math.
#include <doctest/doctest.h>

#include <codegraph/traced.hpp>

namespace cg = codegraph;

TEST_CASE("concrete arithmetic does not depend on the caller's flags") {
  const cg::Real<double> small = 0x1p-27;
  CHECK(cg::peek((1 + small) * (1 - small) - 1) == 0);
  CHECK(cg::peek((small + 1e20) - 1e20) == 0);
  CHECK(cg::value(isnan(small / 0 * 0)));
}
