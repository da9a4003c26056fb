#include "lower/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include <codegraph/ir/rounding.hpp>

namespace codegraph::detail {

namespace {

template <class Entry>
std::vector<Entry> narrowed(std::span<const std::uint32_t> entries) {
  return {entries.begin(), entries.end()};
}

template <class Entry>
bool all_fit(std::span<const std::uint32_t> entries) {
  return std::ranges::all_of(entries, [](std::uint32_t entry) {
    return std::in_range<Entry>(static_cast<std::int32_t>(entry));
  });
}

}  // namespace

Tables::Pool& Tables::pool_for(Type type, std::uint8_t narrow_bytes) {
  const auto [found, is_new] = pools_.try_emplace({type, narrow_bytes});
  Pool& pool = found->second;
  if (is_new) {
    const std::string name =
        narrow_bytes != 0 ? fmt::format("int{}", 8 * narrow_bytes) : std::string(name_of(type));
    pool.bytes = std::make_shared<std::vector<std::byte>>();
    Buffer buffer{{name, Role::param, type, 0}, Storage::table};
    buffer.narrow_bytes = narrow_bytes;
    buffer.contents = pool.bytes;
    pool.buffer = program_.buffers.add(std::move(buffer));
  }
  return pool;
}

Access Tables::add(Type type, std::span<const Bits> entries) {
  std::vector<std::byte> table(entries.size() * size_of(type));
  for (std::size_t at = 0; at < entries.size(); ++at) {
    write_element(type, table.data(), at, entries[at]);
  }
  return add(pool_for(type, 0), table);
}

Access Tables::add(std::span<const std::uint32_t> entries) {
  // A short one is not worth another pointer.
  const bool is_long = entries.size() >= 256;
  const auto add_as = [&]<class Entry>(Entry /*type*/) {
    const std::vector<Entry> table = narrowed<Entry>(entries);
    return add(pool_for(Type::int32, sizeof(Entry)), std::as_bytes(std::span(table)));
  };
  if (is_long && all_fit<std::int8_t>(entries)) return add_as(std::int8_t{});
  if (is_long && all_fit<std::int16_t>(entries)) return add_as(std::int16_t{});
  return add(pool_for(Type::int32, 0), std::as_bytes(entries));
}

Access Tables::add(std::span<const std::uint32_t> entries, CounterId along) {
  Access table = add(entries);
  table.index.terms = {{along, 1}};
  return table;
}

Access Tables::add(Pool& pool, std::span<const std::byte> table) {
  std::vector<std::byte>& bytes = *pool.bytes;
  const std::size_t entry_bytes = program_.buffers[pool.buffer].element_bytes();
  const auto at_byte = [&](std::size_t start) {
    return Access{pool.buffer, {.offset = static_cast<std::int64_t>(start / entry_bytes)}};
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
  const std::size_t start = table.size() < line ? bytes.size() : round_up(bytes.size(), line);
  bytes.resize(start);
  bytes.insert(bytes.end(), table.begin(), table.end());
  program_.buffers[pool.buffer].size = bytes.size() / entry_bytes;
  pool.starts_by_hash.emplace(hash, start);
  return at_byte(start);
}

}  // namespace codegraph::detail
