#pragma once

#include "family/sketch.hpp"

namespace codegraph::detail {

/// Rolls up the stages that come round again with the same pieces, each of whose starts moves by
/// one amount every time.
std::vector<Stretch> find_repeats(std::vector<SketchedStage> stages);

}  // namespace codegraph::detail
