#include "system/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include <codegraph/error.hpp>

#include "system/descriptor.hpp"

namespace codegraph::detail {

std::string system_error_text() { return std::generic_category().message(errno); }

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.read_all();
}

bool replace_file(const std::filesystem::path& path, std::string_view contents) {
  std::string partial = path.string() + ".XXXXXX";
  const Descriptor file(mkostemp(partial.data(), O_CLOEXEC));
  if (file.get() < 0) return false;
  if (file.write_all(contents) && std::rename(partial.c_str(), path.c_str()) == 0) return true;
  const int cause = errno;
  unlink(partial.c_str());
  errno = cause;
  return false;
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
