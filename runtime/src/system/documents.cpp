#include "system/documents.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <boost/locale/encoding_utf.hpp>

#include <cstring>
#include <list>

#include <codegraph/ir/available_memory.hpp>
#include <codegraph/ir/text.hpp>

#include "system/files.hpp"
#include "system/parts.hpp"

namespace codegraph::detail {
namespace {

/// The file that a path names, which need not exist yet. The links must not form a cycle.
std::filesystem::path follow_links(std::filesystem::path path) {
  while (true) {
    std::error_code is_no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) return path;
    path = path.parent_path() / target;
  }
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw Error(system_error_text());
  return status;
}

/// Of a pipe, which may have no end.
Bytes read_stream(const Descriptor& file) {
  Bytes contents;
  for (std::size_t size = 0;;) {
    if (size == contents.size()) {
      require_memory(2 * size, "its contents");
      contents.resize(std::max<std::size_t>(2 * size, 1U << 16U));
    }
    const ssize_t got = read(file.get(), &contents[size], contents.size() - size);
    if (got < 0 && errno != EINTR) throw Error(system_error_text());
    if (got > 0) size += static_cast<std::size_t>(got);
    if (got != 0) continue;
    contents.resize(size);
    return contents;
  }
}

/// The disk starts on each slice while the next is copied, which leaves `fsync` less to wait for.
bool write_ahead(const Descriptor& file, std::string_view bytes) {
  constexpr std::size_t slice = std::size_t{8} << 20U;
  for (; bytes.size() > slice; bytes.remove_prefix(slice)) {
    if (!file.write_all(bytes.substr(0, slice))) return false;
    sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);  // `fsync` reports any failure.
  }
  return file.write_all(bytes);
}

}  // namespace

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}

bool is_regular(const Descriptor& file) { return S_ISREG(status_of(file).st_mode); }

std::int64_t size_of_file(const Descriptor& file) { return status_of(file).st_size; }

void read_at(const Descriptor& file, std::size_t offset, std::span<char> bytes) {
  for (std::size_t at = 0; at < bytes.size();) {
    const ssize_t got =
        pread(file.get(), &bytes[at], bytes.size() - at, static_cast<off_t>(offset + at));
    if (got == 0) throw Error("it became shorter while it was being read");
    if (got < 0 && errno != EINTR) throw Error(system_error_text());
    if (got > 0) at += static_cast<std::size_t>(got);
  }
}

void read_in_parts(const Descriptor& file, std::size_t offset, std::span<char> bytes) {
  constexpr std::size_t least_part = std::size_t{16} << 20U;
  const std::size_t parts = count_parts(bytes.size(), least_part);
  run_parts(parts, [&](std::size_t part) {
    const std::size_t first = bytes.size() * part / parts;
    read_at(file, offset + first, bytes.subspan(first, bytes.size() * (part + 1) / parts - first));
  });
}

Bytes read_document(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto size = static_cast<std::size_t>(is_regular(file) ? size_of_file(file) : 0);
  if (size == 0) return read_stream(file);
  require_memory(size, "its contents");
  Bytes contents(size);
  read_in_parts(file, 0, contents);
  return contents;
}

std::string read_text_document(const std::filesystem::path& path) {
  const Bytes bytes = read_document(path);
  return std::string(Utf8({reinterpret_cast<const char*>(bytes.data()), bytes.size()}).get());
}

DocumentWriter::DocumentWriter(std::filesystem::path to_path) : path(std::move(to_path)) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  blame_file("write", path, [&] {
    if (path.empty()) throw Error("the name is empty");
    if (exists && !S_ISREG(old.st_mode)) throw Error("it is not a regular file");
  });
  expect(exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT);
  partial_ = std::make_unique<PartialFile>(follow_links(path), DEFFILEMODE);
  const Descriptor& file = partial_->descriptor();
  expect(file.get() >= 0);
  if (exists)
    fchmod(file.get(), old.st_mode & ACCESSPERMS);  // Some file systems have none to keep.
}

void DocumentWriter::append(std::string_view bytes) {
  expect(write_ahead(partial_->descriptor(), bytes));
}

void DocumentWriter::finish() { expect(fsync(partial_->descriptor().get()) == 0); }
void DocumentWriter::commit() { expect(partial_->commit()); }

void DocumentWriter::expect(bool has_succeeded) const {
  if (!has_succeeded) blame_file("write", path, [] { throw Error(system_error_text()); });
}

void write_documents(std::span<const Document> documents) {
  std::list<DocumentWriter> writers;
  for (const Document& document : documents) {
    DocumentWriter& writer = writers.emplace_back(document.path);
    for (const std::string_view piece : document.pieces) writer.append(piece);
    writer.finish();
  }
  for (DocumentWriter& writer : writers) writer.commit();
}

void write_document(const std::filesystem::path& path, std::string_view contents) {
  write_documents(std::array{Document{path, {contents}}});
}

Utf8::Utf8(std::string_view file) : text_(file) {
  if (file.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  const bool is_big_endian = file.starts_with("\xFE\xFF");
  if (!is_big_endian && !file.starts_with("\xFF\xFE")) return;
  std::u16string units(file.size() / 2 - 1, 0);
  std::memcpy(units.data(), file.data() + 2, 2 * units.size());
  for (char16_t& unit : units) unit = is_big_endian ? __builtin_bswap16(unit) : unit;
  try {
    text_ = converted_ = boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw Error("it begins as UTF-16 does, but is not");
  }
}

}  // namespace codegraph::detail
