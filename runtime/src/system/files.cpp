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

namespace codegraph::detail {
namespace {

std::string partial_name() {
  std::random_device random;
  return fmt::format("codegraph-{:08x}{:08x}.partial", random(), random());
}

constexpr const char* open_files = "/proc/self/fd";

/// -1 if the file system cannot have one, or if it could never be given a name.
int open_unnamed(const std::filesystem::path& directory, mode_t mode) {
  if (access(open_files, X_OK) != 0) return -1;
  return open(directory.empty() ? "." : directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
}

}  // namespace

std::string system_error_text() { return std::generic_category().message(errno); }

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.read_all();
}

bool replace_file(const std::filesystem::path& path, std::string_view contents) {
  PartialFile file(path, S_IRUSR | S_IWUSR);
  return file.descriptor().get() >= 0 && file.descriptor().write_all(contents) && file.commit();
}

PartialFile::PartialFile(std::filesystem::path target, mode_t mode)
    : target_(std::move(target)),
      path_(target_.parent_path() / partial_name()),
      file_(open_unnamed(path_.parent_path(), mode)) {
  if (file_.get() >= 0) return;
  file_.reset(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  exists_ = file_.get() >= 0;
}

PartialFile::~PartialFile() {
  const int cause = errno;
  if (exists_) unlink(path_.c_str());
  errno = cause;
}

bool PartialFile::commit() {
  const std::string handle = fmt::format("{}/{}", open_files, file_.get());
  if (!exists_ && linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    return false;
  exists_ = std::rename(path_.c_str(), target_.c_str()) != 0;
  return !exists_;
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
