#include "lower/shape.hpp"

#include <algorithm>

namespace codegraph::detail {

Shape::Shape(LargeArray<Item> items) : listing{std::move(items), {}} {
  listing.first_columns.resize(listing.size());
  for (std::uint32_t at = 0; at < listing.size(); ++at) {
    listing.first_columns[at] = columns;
    for (const Operand operand : listing.items[at].operands) columns += operand.is_slot() ? 1 : 0;
  }
}

bool columns_agree(std::span<const Group* const> groups, std::span<const std::uint32_t> first,
                   std::span<const std::uint32_t> second) {
  for (const Group* group : groups) {
    for (std::size_t thread = 0; thread < group->threads(); ++thread) {
      const std::uint32_t* row = group->row(thread);
      const auto slot = [&](std::uint32_t column) { return row[column]; };
      if (!std::ranges::equal(first, second, {}, slot, slot)) return false;
    }
  }
  return true;
}

std::size_t most_live_values(const Listing& listing) {
  std::vector<bool> is_live(listing.size(), false);
  std::size_t live = 0;
  std::size_t most = 0;
  for (std::uint32_t at = listing.size(); at-- > 0;) {
    live -= is_live[at] ? 1 : 0;
    if (listing.items[at].is_store) continue;  // It may come straight after what it stores.
    for (const Operand operand : listing.items[at].operands) {
      if (!operand.is_value() || is_live[operand.item()]) continue;
      is_live[operand.item()] = true;
      most = std::max(most, ++live);
    }
  }
  return most;
}

std::span<const Item> stores_of(const Listing& stores_last) {
  const auto& items = stores_last.items;
  return {std::ranges::partition_point(items, [](const Item& item) { return !item.is_store; }),
          items.end()};
}

Listing list_with_stores_inline(const Listing& stores_last) {
  const auto& items = stores_last.items;
  const auto operations = static_cast<std::uint32_t>(items.size() - stores_of(stores_last).size());

  Listing listing;
  LargeArray<std::uint32_t> moved_to(items.size());
  const auto append = [&](std::uint32_t from) {
    Item item = items[from];
    for (Operand& operand : item.operands) {
      if (operand.is_value()) operand = Operand::value(moved_to[operand.item()]);
    }
    moved_to[from] = listing.size();
    listing.items.push_back(item);
    listing.first_columns.push_back(stores_last.first_columns[from]);
  };

  std::uint32_t store = operations;
  for (std::uint32_t at = 0; at < operations; ++at) {
    append(at);
    while (store < items.size() && items[store].operands[0] == Operand::value(at)) append(store++);
  }
  while (store < items.size()) append(store++);
  return listing;
}

}  // namespace codegraph::detail
