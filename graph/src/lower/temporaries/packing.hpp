#pragma once

#include "lower/temporaries/layout.hpp"

namespace codegraph::detail {

/// Packs the regions of each type into one buffer, in which those that are never live at once
/// share memory, and puts each temporary's element in place of its number in every slot. Returns
/// the size of each buffer.
std::array<std::size_t, type_count> pack_regions(Layout layout, const StagedParts& stages);

}  // namespace codegraph::detail
