#pragma once

#include <cstddef>

namespace codegraph::detail {

/// The bytes that this process could still get: the least of what the machine has free, what its
/// control groups allow, and what its own limits do.
std::size_t available_memory();

}  // namespace codegraph::detail
