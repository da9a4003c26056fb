#include <codegraph/ir/checksum.hpp>

#include <boost/crc.hpp>

namespace codegraph::detail {

std::uint64_t checksum(std::string_view bytes) {
  constexpr std::uint64_t all = ~std::uint64_t{0};
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693U, all, all, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

}  // namespace codegraph::detail
