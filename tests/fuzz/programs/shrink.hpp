#pragma once

#include <functional>

#include "fuzz/programs/script.hpp"

namespace fuzz {

/// The smallest tree that still `fails`, as far as removing a part, putting a part in the place of
/// its whole, or making a number smaller can find it. It knows nothing of what the tree means.
Node shrink(Node tree, const std::function<bool(const Node&)>& fails);

}  // namespace fuzz
