#pragma once

#include "family/arrays.hpp"

namespace codegraph::detail {

/// Splits a stage's threads into pieces within which every index is affine: a grid into its
/// interior, edges and corners, say. They come in the order of their first threads. Throws `Misfit`
/// if there would be very many.
SketchedStage find_pieces(std::span<const Part> parts, Codes& codes, const Arrays& arrays);

}  // namespace codegraph::detail
