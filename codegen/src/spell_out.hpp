#pragma once

#include <codegraph/ir/kernel.hpp>

namespace codegraph::detail {

/// Our operations are total, and the languages' are not. This rewrites integer division, shifts,
/// and conversions to and from truth values or from reals to integers, so that what is left means
/// in C what it means here and cannot trap.
Kernel spell_out(const Kernel& kernel);

}  // namespace codegraph::detail
