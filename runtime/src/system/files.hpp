#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "system/descriptor.hpp"

namespace codegraph::detail {

std::optional<std::string> read_file(const std::filesystem::path& path);

/// Gives a private file these contents, whole or not at all, whatever other processes do. Returns
/// whether it did; if not, `errno` says why.
bool replace_file(const std::filesystem::path& path, std::string_view contents);

/// A new file beside another, which takes that one's place or else is removed. Where the file
/// system allows, it has no name until then, so a process that is killed leaves nothing.
class PartialFile {
 public:
  /// The umask applies to `mode`. If it cannot be made, its descriptor is -1 and `errno` says why.
  PartialFile(std::filesystem::path target, mode_t mode);
  ~PartialFile();
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;

  Descriptor& descriptor() { return file_; }

  /// Returns whether it did; if not, `errno` says why.
  bool commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  Descriptor file_;
  bool exists_ = false;  ///< Under `path_`.
};

/// A private directory, which is removed with all that is in it.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }

  /// Writes a file in it and returns its path, or throws `Error`.
  std::filesystem::path write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

/// The text of `errno`.
std::string system_error_text();

}  // namespace codegraph::detail
