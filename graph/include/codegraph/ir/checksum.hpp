#pragma once

#include <cstdint>
#include <string_view>

namespace codegraph::detail {

/// CRC-64/XZ. It finds damage, not forgery. `so_far` is the sum of what comes before the bytes.
std::uint64_t checksum(std::string_view bytes, std::uint64_t so_far = 0);

}  // namespace codegraph::detail
