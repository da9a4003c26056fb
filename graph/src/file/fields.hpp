// What files are made of. A *word* is 8 bytes, the lowest first. A *number* is 7 bits a byte, the
// lowest first, with the top bit set in all but its last. A *text* is a number and so many bytes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include <codegraph/error.hpp>

namespace codegraph::detail {

inline constexpr std::size_t word_bytes = 8;

class FieldWriter {
 public:
  void bytes(std::string_view bytes) { written_ += bytes; }

  void word(std::uint64_t value) {
    for (std::size_t at = 0; at < word_bytes; ++at) written_ += static_cast<char>(value >> 8 * at);
  }

  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) written_ += static_cast<char>(value | 0x80U);
    written_ += static_cast<char>(value);
  }

  void text(std::string_view text) {
    number(text.size());
    bytes(text);
  }

  void words(std::span<const std::uint64_t> values) {
    number(values.size());
    for (const std::uint64_t value : values) word(value);
  }

  std::string_view written() const { return written_; }
  std::string finish() && { return std::move(written_); }

 private:
  std::string written_;
};

/// Throws `Error` rather than read past the end.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::size_t left() const { return rest_.size(); }

  std::string_view bytes(std::size_t count) {
    if (count > left()) refuse("it ends in the middle of a field");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t word() {
    std::uint64_t value = 0;
    for (std::size_t at = 0; at < word_bytes; ++at) value |= byte() << 8 * at;
    return value;
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 0x7FU) << shift;
      if (next < 0x80) return value;
    }
    refuse("a number is too long");
  }

  /// A number of things that follow, of at least `bytes_each`. It is safe to allocate so many.
  std::size_t count(std::size_t bytes_each = 1) {
    const std::uint64_t value = number();
    if (value > left() / bytes_each) refuse("it counts more than it holds");
    return value;
  }

  std::string_view text() { return bytes(count()); }

  template <class Words>
  Words words() {
    Words values(count(word_bytes));
    for (std::uint64_t& value : values) value = word();
    return values;
  }

  template <class Enumeration>
  Enumeration enumerator(Enumeration last, std::string_view what) {
    const std::uint64_t value = number();
    if (value > static_cast<std::uint64_t>(last))
      refuse(fmt::format("there is no {} numbered {}", what, value));
    return static_cast<Enumeration>(value);
  }

  [[noreturn]] static void refuse(std::string_view fault) {
    throw Error(fmt::format("it is malformed: {}", fault));
  }

 private:
  std::uint64_t byte() { return static_cast<unsigned char>(bytes(1).front()); }

  std::string_view rest_;
};

}  // namespace codegraph::detail
