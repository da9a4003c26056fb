#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

#include <codegraph/host_function.hpp>

namespace codegraph {
namespace detail {

/// Fills equal parts of `records`, each from its offset.
using RecordReader =
    std::function<void(std::span<const std::int64_t> offsets, std::span<std::byte> records)>;

RecordReader open_records(const std::filesystem::path& path);

}  // namespace detail

/// A host function that reads a `T` at an offset, in bytes, from a file that it keeps open. `T` is
/// a number of any width, or a `std::array` of them, in this machine's byte order. Throws `Error`
/// if the file cannot be opened; and so does a call that reads outside it.
template <class T>
  requires(std::is_trivially_copyable_v<T> && !std::same_as<T, bool>)
HostFunction<T(std::int64_t)> host_file(std::string name, const std::filesystem::path& path) {
  return batched_host_function<T(std::int64_t)>(
      std::move(name),
      [read = detail::open_records(path)](std::span<const std::int64_t> offsets,
                                          std::span<T> records) {
        read(offsets, std::as_writable_bytes(records));
      },
      {.thread_safe = true});
}

}  // namespace codegraph
