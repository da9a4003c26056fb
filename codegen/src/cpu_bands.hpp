#pragma once

#include <codegraph/codegen/generate.hpp>

namespace codegraph::detail {

/// Where neighbouring stages pass over one large array, and a band of its rows needs nothing of
/// another band's, makes them a parallel repeat with a band to a turn. A core then reads the band
/// from memory once. No result changes. It follows `sequence_effects`.
void run_in_bands(ProgramData& program, const Target& target, const Settings& settings,
                  const CallShape& shape);

}  // namespace codegraph::detail
