#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// A program's tables. All of one type share a buffer, since a kernel can take only so many
/// pointers, and equal ones are stored once.
class Tables {
 public:
  explicit Tables(ProgramData& program) : program_(program) {}

  /// Returns the table's first element.
  Access add(Type type, std::span<const Bits> entries);

 private:
  struct Pool {
    BufferId buffer{};
    std::shared_ptr<std::vector<std::byte>> bytes;
    std::unordered_multimap<std::size_t, std::size_t> starts_by_hash;
  };

  Pool& pool_for(Type type);

  ProgramData& program_;
  std::map<Type, Pool> pools_;
};

}  // namespace codegraph::detail
