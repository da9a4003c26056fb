#include <codegraph/host_file.hpp>

#include <fcntl.h>

#include <cstring>

#include "system/documents.hpp"
#include "system/files.hpp"

namespace codegraph::detail {
namespace {

/// A system call takes as long as copying this much. So one reads all the records that lie no
/// further apart, up to a window that the cache holds.
constexpr std::int64_t greatest_gap = 2048;
constexpr std::int64_t longest_window = 256 << 10;

void read_records(const Descriptor& file, std::span<const std::int64_t> offsets,
                  std::span<std::byte> records) {
  const std::size_t bytes = records.size() / offsets.size();
  const auto length = static_cast<std::int64_t>(bytes);
  const std::int64_t size = size_of_file(file);
  for (const std::int64_t offset : offsets) {
    if (offset >= 0 && offset <= size - length) continue;
    throw Error(
        fmt::format("{} bytes at offset {} are not among the {} that it has", bytes, offset, size));
  }
  Bytes window;
  for (std::size_t first = 0; first < offsets.size();) {
    std::int64_t low = offsets[first];
    std::int64_t high = low + length;
    std::size_t end = first + 1;
    for (; end < offsets.size() && high - low < longest_window; ++end) {
      if (offsets[end] < low - greatest_gap || offsets[end] > high + greatest_gap) break;
      low = std::min(low, offsets[end]);
      high = std::max(high, offsets[end] + length);
    }
    window.resize(static_cast<std::size_t>(high - low));
    read_at(file, static_cast<std::size_t>(low), window);
    for (; first < end; ++first)
      std::memcpy(&records[first * bytes], &window[offsets[first] - low], bytes);
  }
}

}  // namespace

RecordReader open_records(const std::filesystem::path& path) {
  const auto file = std::make_shared<Descriptor>(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  blame_file("read", path, [&] {
    if (file->get() < 0) throw Error(system_error_text());
    if (!is_regular(*file)) throw Error("it is not a regular file");
  });
  return [file, path](std::span<const std::int64_t> offsets, std::span<std::byte> records) {
    if (!offsets.empty()) blame_file("read", path, [&] { read_records(*file, offsets, records); });
  };
}

}  // namespace codegraph::detail
