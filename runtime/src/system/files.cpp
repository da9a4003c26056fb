#include "system/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <random>

#include <codegraph/error.hpp>

#include "system/descriptor.hpp"

namespace codegraph::detail {
namespace {

/// Has `fill` write a new file, and then moves that over `path`. The umask applies to `mode`.
template <class Fill>
bool replace_with(const std::filesystem::path& path, mode_t mode, Fill fill) {
  std::random_device random;
  const std::filesystem::path partial =
      path.parent_path() / fmt::format("codegraph-{:08x}{:08x}.partial", random(), random());
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file.get() < 0) return false;
  if (fill(file) && std::rename(partial.c_str(), path.c_str()) == 0) return true;
  const int cause = errno;
  unlink(partial.c_str());
  errno = cause;
  return false;
}

/// The file that a path names, which need not exist yet. The links must not form a cycle.
std::filesystem::path follow_links(std::filesystem::path path) {
  while (true) {
    std::error_code is_no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) return path;
    path = path.parent_path() / target;
  }
}

}  // namespace

std::string system_error_text() { return std::generic_category().message(errno); }

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.read_all();
}

bool replace_file(const std::filesystem::path& path, std::string_view contents) {
  return replace_with(path, S_IRUSR | S_IWUSR,
                      [&](const Descriptor& file) { return file.write_all(contents); });
}

void write_document(const std::filesystem::path& path, std::string_view contents) {
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format("cannot write '{}': {}", path.string(), cause));
  };
  if (path.empty()) refuse("the name is empty");
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) refuse("it is not a regular file");
  if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT) refuse(system_error_text());

  const auto fill = [&](const Descriptor& file) {
    // Some file systems have no permissions to keep.
    if (exists) fchmod(file.get(), old.st_mode & ACCESSPERMS);
    return file.write_all(contents) && fsync(file.get()) == 0;
  };
  if (!replace_with(follow_links(path), DEFFILEMODE, fill)) refuse(system_error_text());
}

ScratchDirectory::ScratchDirectory() {
  const char* preferred = std::getenv("TMPDIR");
  for (const char* parent : {preferred, "/tmp"}) {
    if (parent == nullptr || *parent != '/') continue;
    std::string name = fmt::format("{}/codegraph-XXXXXX", parent);
    if (mkdtemp(name.data()) == nullptr) continue;
    path_ = name;
    return;
  }
  throw Error("cannot make a directory in TMPDIR or /tmp: " + system_error_text());
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchDirectory::write(std::string_view name,
                                              std::string_view contents) const {
  std::filesystem::path file = path_ / name;
  if (!replace_file(file, contents)) {
    throw Error(fmt::format("cannot write {}: {}", file.string(), system_error_text()));
  }
  return file;
}

}  // namespace codegraph::detail
