#pragma once

#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <string>
#include <string_view>

namespace codegraph::detail {

/// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int descriptor) : descriptor_(descriptor) {}
  ~Descriptor() { close(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return descriptor_; }

  void close() { reset(-1); }

  void reset(int descriptor) {
    if (descriptor_ >= 0) ::close(descriptor_);
    descriptor_ = descriptor;
  }

  std::optional<std::string> read_all() const {
    if (descriptor_ < 0) return std::nullopt;
    std::string contents;
    std::array<char, 16384> block{};
    while (true) {
      const ssize_t got = read(descriptor_, block.data(), block.size());
      if (got == 0) return contents;
      if (got < 0 && errno != EINTR) return std::nullopt;
      if (got > 0) contents.append(block.data(), static_cast<std::size_t>(got));
    }
  }

  bool write_all(std::string_view contents) const {
    while (!contents.empty()) {
      const ssize_t put = write(descriptor_, contents.data(), contents.size());
      if (put < 0 && errno != EINTR) return false;
      if (put > 0) contents.remove_prefix(static_cast<std::size_t>(put));
    }
    return true;
  }

 private:
  int descriptor_;
};

}  // namespace codegraph::detail
