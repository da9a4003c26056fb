#include "lower/parts.hpp"

#include <algorithm>
#include <map>

namespace codegraph::detail {
namespace {

/// A grid's interior is regular, and should not need tables for the sake of its edges.
bool dominates(const Part& part, std::size_t threads) {
  return part.rows.size() >= 1024 && 5 * part.rows.size() >= 4 * threads;
}

/// Of two lists in recorded order.
std::vector<Row> merged(std::span<const Row> first, std::span<const Row> second) {
  std::vector<Row> both(first.size() + second.size());
  std::ranges::merge(first, second, both.begin(), {}, &Row::number, &Row::number);
  return both;
}

void add_merged(std::vector<Part> kin, std::vector<Part>& parts) {
  std::size_t threads = 0;
  for (const Part& part : kin) threads += part.rows.size();
  const auto largest =
      std::ranges::max_element(kin, {}, [](const Part& part) { return part.rows.size(); });
  if (kin.size() <= 32 && dominates(*largest, threads)) {
    parts.push_back(std::move(*largest));
    kin.erase(largest);
  }
  for (std::size_t step = 1; step < kin.size(); step *= 2) {
    for (std::size_t at = 0; at + step < kin.size(); at += 2 * step) {
      kin[at].rows = merged(kin[at].rows, std::exchange(kin[at + step].rows, {}));
    }
  }
  if (!kin.empty()) parts.push_back(std::move(kin.front()));
}

}  // namespace

bool Part::is_ragged() const {
  const Member* first = rows.front().member;
  return std::ranges::any_of(rows, [&](const Row& row) {
    return row.member != first && row.member->trips != first->trips;
  });
}

std::optional<std::uint32_t> Part::first_value(std::size_t slot) const {
  for (const Row& row : rows) {
    const std::span<const std::uint32_t> columns = row.member->columns(slot);
    if (!columns.empty()) return row.slots[columns.front()];
  }
  return std::nullopt;
}

Part part_of(Group& group, const Patterns& patterns) {
  const Member& member = patterns.member_for(group.shape);
  Part part{member.pattern, group.stage, std::vector<Row>(group.threads())};
  for (std::size_t thread = 0; thread < part.rows.size(); ++thread)
    part.rows[thread] = {group.row(thread), &member};
  return part;
}

StagedParts find_parts(Grouping& grouping, const Patterns& patterns) {
  std::map<std::pair<std::uint32_t, std::size_t>, std::vector<Part>> by_pattern;
  for (Group& group : grouping.groups) {
    Part part = part_of(group, patterns);
    by_pattern[{part.stage, part.pattern->number}].push_back(std::move(part));
  }
  StagedParts parts(grouping.stages);
  for (auto& [key, kin] : by_pattern) add_merged(std::move(kin), parts[key.first]);
  return parts;
}

}  // namespace codegraph::detail
