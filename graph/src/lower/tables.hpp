#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// A program's tables. All of one type and width share a buffer, since a kernel can take only so
/// many pointers, and equal ones are stored once.
class Tables {
 public:
  explicit Tables(ProgramData& program) : program_(program) {}

  /// Returns the table's first element.
  Access add(Type type, std::span<const Bits> entries);

  /// A table of int32, kept in as few bytes as its entries need.
  Access add(std::span<const std::uint32_t> entries);

  /// The same, and returns the entry for each value of a counter.
  Access add(std::span<const std::uint32_t> entries, CounterId along);

 private:
  struct Pool {
    BufferId buffer{};
    std::shared_ptr<std::vector<std::byte>> bytes;
    std::unordered_multimap<std::size_t, std::size_t> starts_by_hash;
  };

  Pool& pool_for(Type type, std::uint8_t narrow_bytes);
  Access add(Pool& pool, std::span<const std::byte> table);

  ProgramData& program_;
  std::map<std::pair<Type, std::uint8_t>, Pool> pools_;
};

}  // namespace codegraph::detail
