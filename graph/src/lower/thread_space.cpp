#include "lower/thread_space.hpp"

#include <algorithm>

namespace codegraph::detail {

ThreadSpace::ThreadSpace(const Turns& turns, Tables& tables, KernelBuilder& builder)
    : turns_(turns) {
  if (turns.parts.size() > 1) turn_ = builder.add_turn(std::ssize(turns.parts));
  if (turns.is_even) {
    rows_ = turns.parts.front()->rows;
  } else {
    join_turns(tables, builder);
  }

  const Member* first = rows_.front().member;
  varies_.assign(first->trips.size(), false);
  for (const Row& row : rows_) {
    for (std::size_t loop = 0; row.member != first && loop < varies_.size(); ++loop) {
      if (row.member->trips[loop] != first->trips[loop]) varies_[loop] = true;
    }
  }
  if (!turns.is_even) return;
  for (const std::int64_t extent : find_thread_extents())
    axes_.push_back({builder.add_axis(extent), extent});
}

void ThreadSpace::join_turns(Tables& tables, KernelBuilder& builder) {
  std::vector<std::uint32_t> firsts;
  std::vector<std::uint32_t> widths;
  for (const Part* part : turns_.parts) {
    firsts.push_back(static_cast<std::uint32_t>(all_turns_.size()));
    if (part != nullptr) all_turns_.insert(all_turns_.end(), part->rows.begin(), part->rows.end());
    widths.push_back(static_cast<std::uint32_t>(all_turns_.size()) - firsts.back());
  }
  rows_ = all_turns_;

  const CounterId turn = turn_.value_or(CounterId());
  axes_.push_back({builder.add_axis(std::ranges::max(widths)), std::ssize(rows_), true});
  builder.set_width(tables.add(widths, turn));
  first_thread_ = builder.load(Type::int32, tables.add(firsts, turn));
}

std::vector<std::int64_t> ThreadSpace::find_thread_extents() const {
  if (std::ranges::find(varies_, true) != varies_.end()) {
    const auto block = static_cast<std::int64_t>(turns_.parts.front()->block);
    return block == 1 ? std::vector{std::ssize(rows_)}
                      : std::vector{std::ssize(rows_) / block, block};
  }
  if (rows_.size() == 1) return {};
  LargeArray<std::uint32_t> values(rows_.size());
  return find_extents(rows_.size(), [&](std::size_t slot) -> std::span<const std::uint32_t> {
    if (rows_.front().member->columns(slot).empty()) return {};
    std::ranges::transform(rows_, values.begin(), [&](const Row& row) {
      return row.slots[row.member->columns(slot).back()];
    });
    return values;
  });
}

void ThreadSpace::add_term(Index& index, const Direction& axis, std::int64_t stride) const {
  index.terms.push_back({axis.counter, stride});
  if (axis.is_uneven) index.indirect = first_thread_;
}

}  // namespace codegraph::detail
