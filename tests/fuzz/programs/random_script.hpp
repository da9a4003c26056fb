#pragma once

#include "fuzz/programs/script.hpp"

namespace fuzz {

/// Loop nests over a few arrays, with shared values, updates in place, branches and mixed types.
/// Each seed leaves out some kinds of statement, index and operation, so that the rest are dense
/// enough to meet. A seed gives the same script on any machine.
Node random_script(std::uint64_t seed);

}  // namespace fuzz
