// The compiled kernels that all of a user's processes share.
#pragma once

#include <cstddef>
#include <filesystem>

namespace codegraph {

/// Where compiled kernels are kept, and how many there are.
struct CacheStatus {
  /// Empty if there is no cache: no home, or a directory that others could write.
  std::filesystem::path directory;

  std::size_t entries = 0;
  std::size_t bytes = 0;

  /// Past so many bytes, the entries that have gone longest unused are removed.
  std::size_t limit = 0;
};

/// Makes the directory, if it can.
CacheStatus cache_status();

/// Removes every compiled kernel, which is safe while other processes run. Returns what there was.
CacheStatus clear_cache();

/// Removes the plans that `tune` has kept, and the profile that `calibrate` has for this machine.
/// Returns how many files that was.
std::size_t forget_measurements();

}  // namespace codegraph
