// Files that a user named.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <codegraph/error.hpp>
#include <codegraph/ir/large_array.hpp>

#include "system/files.hpp"

namespace codegraph::detail {

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

// These throw an `Error` that has only the cause.

bool is_regular(const Descriptor& file);
std::int64_t size_of_file(const Descriptor& file);

/// Fills `bytes` from an offset.
void read_at(const Descriptor& file, std::size_t offset, std::span<char> bytes);

/// The same on several threads, if they are many. One thread has to clear each fresh page and then
/// fill it, at half the speed of a plain copy.
void read_in_parts(const Descriptor& file, std::size_t offset, std::span<char> bytes);

/// All of a file or a pipe, on 16 bytes.
Bytes read_document(const std::filesystem::path& path);

/// The same for a small file of text, which may start with a byte-order mark.
std::string read_text_document(const std::filesystem::path& path);

struct Document {
  std::filesystem::path path;
  std::vector<std::string_view> pieces;
};

/// A file that takes its place only once it is whole. It writes through links, and keeps the
/// permissions of a file that it replaces. Its errors name the path.
class DocumentWriter {
 public:
  explicit DocumentWriter(std::filesystem::path to_path);

  void append(std::string_view bytes);

  /// Waits until it is on the disk.
  void finish();
  void commit();

  const std::filesystem::path path;

 private:
  /// Throws the error of `errno`, unless something succeeded.
  void expect(bool has_succeeded) const;

  std::unique_ptr<PartialFile> partial_;
};

/// Has all of them on the disk before it puts any in its place, or throws `Error`.
void write_documents(std::span<const Document> documents);
void write_document(const std::filesystem::path& path, std::string_view contents);

/// Adds "cannot <verb> '<path>'" to any `Error` of an action.
template <class Action>
auto blame_file(std::string_view verb, const std::filesystem::path& path, Action action) {
  const auto blamed = [&](std::string_view cause) {
    return Error(fmt::format("cannot {} '{}': {}", verb, path.string(), cause));
  };
  try {
    return action();
  } catch (const Error& error) {
    throw blamed(error.what());
  } catch (const std::bad_alloc&) {
    throw blamed("there is too little memory");
  }
}

/// The text of a file: as it is, unless a byte-order mark says that it is UTF-8 or UTF-16.
class Utf8 {
 public:
  /// The file must outlive it.
  explicit Utf8(std::string_view file);
  Utf8(const Utf8&) = delete;
  Utf8& operator=(const Utf8&) = delete;

  std::string_view get() const { return text_; }

 private:
  std::string converted_;
  std::string_view text_;
};

}  // namespace codegraph::detail
