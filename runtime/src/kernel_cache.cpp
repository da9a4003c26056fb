#include "kernel_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <codegraph/cache.hpp>
#include <codegraph/error.hpp>
#include <codegraph/ir/checksum.hpp>
#include <codegraph/ir/semantics.hpp>
#include <codegraph/ir/text.hpp>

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

struct CacheEntry {
  fs::path path;
  std::size_t bytes;
  std::pair<std::int64_t, std::int64_t> last_use;
};

/// With what a process that was killed may have left of one. Another may remove them at any time.
std::vector<CacheEntry> list_entries(const fs::path& directory, std::error_code& error) {
  std::vector<CacheEntry> entries;
  for (fs::directory_iterator next(directory, error); !error && next != end(next);
       next.increment(error)) {
    const fs::path& path = next->path();
    struct stat status{};
    if ((path.extension() == ".kernel" || path.extension() == ".partial") &&
        stat(path.c_str(), &status) == 0) {
      entries.push_back({path,
                         static_cast<std::size_t>(status.st_size),
                         {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
    }
  }
  return entries;
}

std::vector<CacheEntry> list_entries(const fs::path& directory) {
  std::error_code error;
  std::vector<CacheEntry> entries = list_entries(directory, error);
  if (error) throw Error(fmt::format("cannot read '{}': {}", directory.string(), error.message()));
  return entries;
}

std::size_t cache_limit() {
  constexpr const char* variable = "CODEGRAPH_CACHE_LIMIT";
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return 256'000'000;
  const std::optional<Bits> bytes = parse_value(Type::uint64, text);
  if (!bytes)
    throw Error(fmt::format("{} is {}, which is not a number of bytes", variable, quote(text)));
  return *bytes;
}

/// Keeps the entries that were used last, as far as they fit.
void trim_cache(const fs::path& directory, std::size_t limit) {
  std::error_code ignored;
  std::vector<CacheEntry> entries = list_entries(directory, ignored);
  std::ranges::sort(entries, std::greater(), &CacheEntry::last_use);
  std::size_t total = 0;
  for (const CacheEntry& entry : entries) {
    total += entry.bytes;
    if (total > limit) fs::remove(entry.path, ignored);
  }
}

/// A file system's own clock is too coarse to order uses.
void note_use(const fs::path& entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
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
  const std::size_t limit = cache_limit();
  if (std::optional<std::string> binary = read_entry(path, key)) {
    note_use(path);
    return {std::move(*binary), true};
  }

  std::string binary = compile();
  const std::string entry = key + checksum_digits(binary) + binary;
  if (entry.size() <= limit && replace_file(path, entry)) note_use(path);
  trim_cache(*directory, limit);
  return {std::move(binary)};
}

}  // namespace codegraph::detail

namespace codegraph {

CacheStatus cache_status() {
  CacheStatus status{.directory = detail::find_cache_directory().value_or(""),
                     .limit = detail::cache_limit()};
  if (status.directory.empty()) return status;
  for (const detail::CacheEntry& entry : detail::list_entries(status.directory)) {
    ++status.entries;
    status.bytes += entry.bytes;
  }
  return status;
}

CacheStatus clear_cache() {
  CacheStatus before = cache_status();
  if (before.directory.empty()) return before;
  for (const auto& [path, bytes, last_use] : detail::list_entries(before.directory)) {
    std::error_code error;
    std::filesystem::remove(path, error);
    if (error) throw Error(fmt::format("cannot remove '{}': {}", path.string(), error.message()));
  }
  return before;
}

}  // namespace codegraph
