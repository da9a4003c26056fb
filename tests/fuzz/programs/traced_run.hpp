// A script as a body, on the traced types and through their public operators.
#pragma once

#include <codegraph/trace.hpp>

#include "fuzz/programs/layout.hpp"

namespace fuzz {

/// The script must outlive it.
cg::detail::ErasedBody body_of(const Node& script, const Layout& layout);

}  // namespace fuzz
