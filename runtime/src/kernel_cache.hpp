#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace codegraph::detail {

/// The cache's directory, if it is there or can be made, and only this user can write to it.
std::optional<std::filesystem::path> find_cache_directory();

struct Compiled {
  std::string binary;
  bool from_cache = false;
};

/// Returns what `compile` gives, from the disk if any process has compiled the same thing before.
/// `toolchain` has everything but the source that the result depends on.
///
/// An entry holds its whole key and a checksum, and appears by a rename, so a damaged, colliding or
/// half-written one is only a miss. So is a cache that cannot be written, or that others could
/// write.
Compiled compile_with_cache(std::string_view toolchain, std::string_view source,
                            const std::function<std::string()>& compile);

}  // namespace codegraph::detail
