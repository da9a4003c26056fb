#include "system/documents.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <boost/locale/encoding_utf.hpp>

#include <cstring>
#include <list>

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

void read_part(const Descriptor& file, Bytes& contents, std::size_t at, std::size_t end) {
  while (at < end) {
    const ssize_t got = pread(file.get(), &contents[at], end - at, static_cast<off_t>(at));
    if (got == 0) throw Error("it became shorter while it was being read");
    if (got < 0 && errno != EINTR) throw Error(system_error_text());
    if (got > 0) at += static_cast<std::size_t>(got);
  }
}

/// One thread has to clear each fresh page and then fill it, at half the speed of a plain copy.
Bytes read_in_parts(const Descriptor& file, std::size_t size) {
  constexpr std::size_t least_part = std::size_t{16} << 20U;
  const std::size_t parts = count_parts(size, least_part);
  Bytes contents(size);
  run_parts(parts, [&](std::size_t part) {
    read_part(file, contents, size * part / parts, size * (part + 1) / parts);
  });
  return contents;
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

void fill(std::list<PartialFile>& written, const Document& document) {
  const std::filesystem::path& path = document.path;
  if (path.empty()) throw Error("the name is empty");
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) throw Error("it is not a regular file");
  if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT) throw Error(system_error_text());

  Descriptor& file = written.emplace_back(follow_links(path), DEFFILEMODE).descriptor();
  if (file.get() < 0) throw Error(system_error_text());
  if (exists)
    fchmod(file.get(), old.st_mode & ACCESSPERMS);  // Some file systems have none to keep.
  const auto write = [&](std::string_view piece) { return write_ahead(file, piece); };
  if (!std::ranges::all_of(document.pieces, write) || fsync(file.get()) != 0)
    throw Error(system_error_text());
  file.close();
}

}  // namespace

std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}

Bytes read_document(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw Error(system_error_text());
  if (S_ISREG(status.st_mode) && status.st_size > 0)
    return read_in_parts(file, static_cast<std::size_t>(status.st_size));
  const std::optional<std::string> streamed = file.read_all();
  if (!streamed) throw Error(system_error_text());
  Bytes contents;
  contents.append(*streamed);
  return contents;
}

std::string read_text_document(const std::filesystem::path& path) {
  const Bytes bytes = read_document(path);
  return std::string(Utf8({reinterpret_cast<const char*>(bytes.data()), bytes.size()}).get());
}

void write_documents(std::span<const Document> documents) {
  std::list<PartialFile> written;
  for (const Document& document : documents)
    blame_file("write", document.path, [&] { fill(written, document); });
  auto file = written.begin();
  for (const Document& document : documents) {
    blame_file("write", document.path, [&] {
      if (!file++->commit()) throw Error(system_error_text());
    });
  }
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
