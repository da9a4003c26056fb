// The order of a kernel's threads, which decides what neighbouring lanes do.
#pragma once

#include "lower/parts.hpp"

namespace codegraph::detail {

/// Sorts threads of one length by the first element that they load, or by the first that they
/// store, if that makes their accesses clearly more regular. `addresses` has those of the
/// temporaries that they load.
void order_by_address(Part& part, std::span<const std::uint32_t> addresses);

/// Sorts threads by where their first result goes: its element, or its entry in `first_uses`. The
/// order in which a scatter first reaches its targets says little of which belong together.
void order_by_result(Part& part, std::span<const std::uint32_t> first_uses);

/// Puts threads of like length together. Where lengths differ widely the result is several parts,
/// the longest threads first, so that each can be run in its own way.
std::vector<Part> order_by_length(Part part);

}  // namespace codegraph::detail
