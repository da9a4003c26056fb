#include "lower/shape.hpp"

#include <algorithm>

namespace codegraph::detail {

Listing list_with_stores_last(const Group& group) {
  Listing listing{group.shape, LargeArray<std::uint32_t>(group.shape.size())};
  std::uint32_t column = 0;
  for (std::uint32_t at = 0; at < listing.size(); ++at) {
    listing.first_columns[at] = column;
    for (const Operand operand : listing.items[at].operands) column += operand.is_slot() ? 1 : 0;
  }
  return listing;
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
