#include <codegraph/ir/checksum.hpp>

#include <array>

#include "file/fields.hpp"

namespace codegraph::detail {
namespace {

/// Entry `b` of row `n` is the remainder of the byte `b` followed by `n` zeros. Boost.CRC has only
/// the first row, and takes longer over a file than tracing its graph does.
constexpr auto remainders = [] {
  constexpr std::uint64_t reflected_polynomial = 0xC96C5795D7870F42U;
  std::array<std::array<std::uint64_t, 256>, 2 * word_bytes> rows{};
  for (std::size_t byte = 0; byte < 256; ++byte) {
    std::uint64_t rest = byte;
    for (auto& row : rows) {
      for (int bit = 0; bit < 8; ++bit) rest = rest >> 1U ^ (rest & 1U) * reflected_polynomial;
      row[byte] = rest;
    }
  }
  return rows;
}();

std::uint64_t remainder_of(std::uint64_t word, std::size_t zeros) {
  std::uint64_t rest = 0;
#pragma GCC unroll 8
  for (std::size_t at = 0; at < word_bytes; ++at)
    rest ^= remainders[zeros + word_bytes - 1 - at][word >> 8 * at & 0xFFU];
  return rest;
}

}  // namespace

std::uint64_t checksum(std::string_view bytes, std::uint64_t so_far) {
  std::uint64_t rest = ~so_far;
  FieldReader in(bytes);
  while (in.left() >= 2 * word_bytes) {
    rest = remainder_of(rest ^ in.word(), word_bytes);
    rest ^= remainder_of(in.word(), 0);
  }
  while (in.left() > 0) rest = rest >> 8U ^ remainders[0][(rest ^ in.word(1)) & 0xFFU];
  return ~rest;
}

}  // namespace codegraph::detail
