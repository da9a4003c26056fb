#include "kernel_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include <codegraph/cache.hpp>
#include <codegraph/error.hpp>
#include <codegraph/ir/checksum.hpp>

#include "system/files.hpp"

namespace codegraph::detail {
namespace {

namespace fs = std::filesystem;

std::string checksum_digits(std::string_view bytes) {
  return fmt::format("{:016x}", checksum(bytes));
}

std::optional<fs::path> absolute_from(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value == '/' ? std::optional(fs::path(value)) : std::nullopt;
}

std::vector<fs::directory_entry> list_entries(const fs::path& directory) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator next(directory, error); !error && next != end(next);
       next.increment(error)) {
    if (next->path().filename().string().find(".kernel") != std::string::npos)
      entries.push_back(*next);
  }
  if (error) throw Error(fmt::format("cannot read '{}': {}", directory.string(), error.message()));
  return entries;
}

/// An entry is its key, the checksum of its binary, and the binary.
std::optional<std::string> read_entry(const fs::path& path, std::string_view key) {
  constexpr std::size_t checksum_length = 16;
  const std::optional<std::string> entry = read_file(path);
  if (!entry || !entry->starts_with(key) || entry->size() < key.size() + checksum_length) {
    return std::nullopt;
  }
  std::string binary = entry->substr(key.size() + checksum_length);
  if (entry->compare(key.size(), checksum_length, checksum_digits(binary)) != 0)
    return std::nullopt;
  return binary;
}

}  // namespace

std::optional<fs::path> find_cache_directory() {
  std::optional<fs::path> base = absolute_from("XDG_CACHE_HOME");
  if (const std::optional<fs::path> home = absolute_from("HOME"); !base && home) {
    std::error_code unknown;
    if (fs::is_directory(*home, unknown)) base = *home / ".cache";
  }
  if (!base) return std::nullopt;

  std::error_code ignored;
  fs::create_directories(*base, ignored);
  const fs::path directory = *base / "codegraph";
  mkdir(directory.c_str(), S_IRWXU);
  struct stat status{};
  const bool is_private = stat(directory.c_str(), &status) == 0 && status.st_uid == geteuid() &&
                          (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return is_private ? std::optional(directory) : std::nullopt;
}

Compiled compile_with_cache(std::string_view toolchain, std::string_view source,
                            const std::function<std::string()>& compile) {
  const std::optional<fs::path> directory = find_cache_directory();
  if (!directory) return {compile()};

  const std::string key = fmt::format("codegraph kernel cache 1 {} {}\n{}\n{}", toolchain.size(),
                                      source.size(), toolchain, source);
  const fs::path path = *directory / (checksum_digits(key) + ".kernel");
  if (std::optional<std::string> binary = read_entry(path, key)) return {std::move(*binary), true};

  std::string binary = compile();
  replace_file(path, key + checksum_digits(binary) + binary);
  return {std::move(binary)};
}

}  // namespace codegraph::detail

namespace codegraph {

CacheStatus cache_status() {
  CacheStatus status{detail::find_cache_directory().value_or("")};
  if (status.directory.empty()) return status;
  for (const std::filesystem::directory_entry& entry : detail::list_entries(status.directory)) {
    std::error_code is_gone;
    const std::uintmax_t bytes = entry.file_size(is_gone);
    if (is_gone) continue;
    ++status.entries;
    status.bytes += bytes;
  }
  return status;
}

CacheStatus clear_cache() {
  CacheStatus before = cache_status();
  if (before.directory.empty()) return before;
  for (const std::filesystem::directory_entry& entry : detail::list_entries(before.directory)) {
    const std::filesystem::path& path = entry.path();
    std::error_code error;
    std::filesystem::remove(path, error);
    if (error) throw Error(fmt::format("cannot remove '{}': {}", path.string(), error.message()));
  }
  return before;
}

}  // namespace codegraph
