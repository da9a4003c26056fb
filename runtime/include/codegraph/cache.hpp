// The compiled kernels that all of a user's processes share.
#pragma once

#include <cstddef>
#include <filesystem>

namespace codegraph {

struct CacheStatus {
  /// Empty if there is no cache: no home, or a directory that others could write.
  std::filesystem::path directory;

  std::size_t entries = 0;
  std::size_t bytes = 0;
};

CacheStatus cache_status();

/// Removes every entry, which is safe while other processes run. Returns what there was.
CacheStatus clear_cache();

}  // namespace codegraph
