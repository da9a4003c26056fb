// What files are made of. A *word* is 8 bytes, the lowest first. A *number* is 7 bits a byte, the
// lowest first, with the top bit set in all but its last. A *text* is a number and so many bytes.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include <codegraph/error.hpp>
#include <codegraph/ir/large_array.hpp>

namespace codegraph::detail {

static_assert(std::endian::native == std::endian::little, "a word is copied as it is");

inline constexpr std::size_t word_bytes = 8;

/// Numbers 0, -1, 1, -2, 2 and so on from 0, so that a small step either way is a small number.
constexpr std::uint64_t fold_sign(std::int64_t value) {
  return static_cast<std::uint64_t>(value) << 1U ^ static_cast<std::uint64_t>(value >> 63U);
}
constexpr std::int64_t unfold_sign(std::uint64_t number) {
  return static_cast<std::int64_t>(number >> 1U ^ -(number & 1U));
}

class FieldWriter {
 public:
  void bytes(std::string_view bytes) { written_.append(bytes); }

  /// Its lowest so many bytes.
  void word(std::uint64_t value, std::size_t length = word_bytes) {
    const std::size_t at = written_.size();
    written_.resize(at + word_bytes);
    std::memcpy(&written_[at], &value, word_bytes);
    written_.resize(at + length);
  }

  void number(std::uint64_t value) { numbers({&value, 1}); }

  /// Faster than one at a time, since each byte stored makes the caller load its state again.
  void numbers(std::span<const std::uint64_t> values) {
    constexpr std::size_t longest = 10;
    std::size_t at = written_.size();
    written_.resize(at + longest * values.size());
    char* const bytes = written_.data();
    for (std::uint64_t value : values) {
      for (; value >= 0x80; value >>= 7U) bytes[at++] = static_cast<char>(value | 0x80U);
      bytes[at++] = static_cast<char>(value);
    }
    written_.resize(at);
  }

  void text(std::string_view text) {
    number(text.size());
    bytes(text);
  }

  /// Adds all that another has written, without copying it.
  void splice(FieldWriter other) {
    pieces_.push_back(std::move(written_));
    for (Bytes& piece : other.pieces_) pieces_.push_back(std::move(piece));
    written_ = std::move(other.written_);
  }

  std::vector<Bytes> take_pieces() && {
    pieces_.push_back(std::move(written_));
    return std::move(pieces_);
  }

 private:
  std::vector<Bytes> pieces_;  ///< What comes before `written_`.
  Bytes written_;
};

/// Throws `Error` rather than read past the end.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::size_t left() const { return rest_.size(); }

  std::string_view bytes(std::size_t count) {
    if (count > left()) refuse("it ends in the middle of a field");
    const std::string_view taken(rest_.begin(), rest_.begin() + count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t word(std::size_t length = word_bytes) {
    std::uint64_t value = 0;
    if (left() >= word_bytes) {
      std::memcpy(&value, bytes(length).data(), word_bytes);
      return length < word_bytes ? value % (std::uint64_t{1} << 8 * length) : value;
    }
    std::memcpy(&value, bytes(length).data(), length);
    return value;
  }

  [[gnu::always_inline]] std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = static_cast<unsigned char>(bytes(1).front());
      value |= (next & 0x7FU) << shift;
      if (next < 0x80) return value;
    }
    refuse("a number is too long");
  }

  /// A number of things that follow, of which a byte holds at most `most_in_a_byte`.
  std::size_t count(std::size_t most_in_a_byte = 1) {
    const std::uint64_t value = number();
    if (value > left() * most_in_a_byte) refuse("it counts more than it holds");
    return value;
  }

  std::string_view text() { return bytes(count()); }

  template <class Enumeration>
  Enumeration enumerator(Enumeration last, std::string_view what) {
    const std::uint64_t value = number();
    if (value > static_cast<std::uint64_t>(last))
      refuse(fmt::format("there is no {} numbered {}", what, value));
    return static_cast<Enumeration>(value);
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void refuse(std::string_view fault) {
    throw Error(fmt::format("it is malformed: {}", fault));
  }

 private:
  std::string_view rest_;
};

}  // namespace codegraph::detail
