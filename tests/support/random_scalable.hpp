#pragma once

#include <cstdint>

#include "support/scalable.hpp"

namespace test {

/// A few passes over matrices whose sides are two sizes, sometimes repeated a third size's times. A
/// pass is a map, a stencil, a product, a reduction or a recurrence, over a box or a triangle. Its
/// name says which.
Scalable random_scalable(std::uint64_t seed);

}  // namespace test
