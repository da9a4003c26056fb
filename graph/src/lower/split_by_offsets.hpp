#pragma once

#include "lower/parts.hpp"

namespace codegraph::detail {

/// Splits threads of one length by the distances among the elements that each touches, if nearly
/// all fall in a few classes. The interior of a grid whose edges wrap around then has strides, and
/// only its edges need tables; so do two loops of one shape over different arrays.
std::vector<Part> split_by_offsets(Part part);

}  // namespace codegraph::detail
