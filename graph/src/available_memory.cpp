#include <codegraph/ir/available_memory.hpp>

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include <codegraph/error.hpp>

namespace codegraph::detail {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kilobyte = 1024;

/// The number that follows `label` at the start of some line.
std::optional<std::size_t> read_number(const std::filesystem::path& path,
                                       std::string_view label = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(label)) continue;
    const std::size_t first = std::min(line.find_first_not_of(" \t", label.size()), line.size());
    std::size_t number = 0;
    if (std::from_chars(line.data() + first, line.data() + line.size(), number).ec == std::errc())
      return number;
  }
  return std::nullopt;
}

std::size_t left_of(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

/// Version 2 has one line, `0::PATH`. Version 1 has one for each controller. Cached files count as
/// free.
std::size_t left_by_control_groups() {
  std::size_t least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    std::filesystem::path group =
        std::filesystem::path(line.substr(line.rfind(':') + 1)).relative_path();
    for (bool is_root = false; !is_root; group = group.parent_path()) {
      is_root = group.empty();
      const auto limit =
          read_number(root / group / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
      const auto used =
          read_number(root / group / "memory.stat", is_unified ? "anon " : "total_rss ");
      if (limit) least = std::min(least, left_of(*limit, used.value_or(0)));
    }
  }
  return least;
}

std::size_t left_by_limit(int resource, std::string_view label) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return left_of(limit.rlim_cur, kilobyte * read_number("/proc/self/status", label).value_or(0));
}

}  // namespace

std::size_t available_memory() {
  const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::size_t free =
      kilobyte * read_number("/proc/meminfo", "MemAvailable:").value_or(installed / kilobyte);
  return std::min({free, left_by_control_groups(), left_by_limit(RLIMIT_AS, "VmSize:"),
                   left_by_limit(RLIMIT_DATA, "VmData:")});
}

void require_memory(std::size_t bytes, std::string_view purpose) {
  constexpr std::size_t megabyte = 1'000'000;
  if (bytes < 64 * megabyte) return;
  if (const std::size_t left = available_memory(); bytes > left) {
    refuse_for_memory(fmt::format("{}: {} MB are needed, and {} are available", purpose,
                                  bytes / megabyte, left / megabyte));
  }
}

void refuse_for_memory(std::string_view purpose) {
  throw Error(fmt::format("there is too little memory for {}", purpose));
}

}  // namespace codegraph::detail
