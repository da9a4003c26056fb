#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace bench {

/// A place for a file, in the directory that `main` makes for the caches and then removes.
inline std::filesystem::path scratch(const std::string& name) {
  const char* directory = std::getenv("XDG_CACHE_HOME");
  return std::filesystem::path(directory != nullptr ? directory : ".") / name;
}

}  // namespace bench
