#pragma once

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

/// The passes that fit a program to one target and one shape of call, in order.
ProgramData prepare(const ProgramData& original, const Target& target, const Settings& settings,
                    const CallShape& shape);

}  // namespace codegraph::detail
