#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace codegraph::detail {

std::optional<std::string> read_file(const std::filesystem::path& path);

/// Gives a private file these contents, whole or not at all, whatever other processes do. Returns
/// whether it did; if not, `errno` says why.
bool replace_file(const std::filesystem::path& path, std::string_view contents);

/// The same for a file that a user named, or throws `Error`. It writes through links, keeps the
/// permissions of the file that it replaces, and returns once the contents are on the disk.
void write_document(const std::filesystem::path& path, std::string_view contents);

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
