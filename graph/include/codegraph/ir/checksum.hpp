#pragma once

#include <cstdint>
#include <string_view>

namespace codegraph::detail {

/// CRC-64/XZ. It finds damage, not forgery.
std::uint64_t checksum(std::string_view bytes);

}  // namespace codegraph::detail
