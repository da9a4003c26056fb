#include "lower/tables.hpp"

#include <algorithm>
#include <string_view>

namespace codegraph::detail {

Tables::Pool& Tables::pool_for(Type type) {
  const auto [found, is_new] = pools_.try_emplace(type);
  Pool& pool = found->second;
  if (is_new) {
    pool.bytes = std::make_shared<std::vector<std::byte>>();
    pool.buffer = program_.buffers.add(
        {{std::string(name_of(type)), Role::param, type, 0}, Storage::table, false, pool.bytes});
  }
  return pool;
}

Access Tables::add(Type type, std::span<const Bits> entries) {
  std::vector<std::byte> table(entries.size() * size_of(type));
  for (std::size_t at = 0; at < entries.size(); ++at) {
    write_element(type, table.data(), at, entries[at]);
  }

  Pool& pool = pool_for(type);
  std::vector<std::byte>& bytes = *pool.bytes;
  const auto at_byte = [&](std::size_t start) {
    return Access{pool.buffer, {.offset = static_cast<std::int64_t>(start / size_of(type))}};
  };
  const std::size_t hash =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(table.data()), table.size()});
  for (auto [known, end] = pool.starts_by_hash.equal_range(hash); known != end; ++known) {
    if (known->second + table.size() <= bytes.size() &&
        std::equal(table.begin(), table.end(), &bytes[known->second])) {
      return at_byte(known->second);
    }
  }

  // A table that fills a cache line starts on one.
  constexpr std::size_t line = 128;
  const std::size_t start =
      table.size() < line ? bytes.size() : (bytes.size() + line - 1) / line * line;
  bytes.resize(start);
  bytes.insert(bytes.end(), table.begin(), table.end());
  program_.buffers[pool.buffer].size = bytes.size() / size_of(type);
  pool.starts_by_hash.emplace(hash, start);
  return at_byte(start);
}

}  // namespace codegraph::detail
