#include "lower/order_threads.hpp"

#include <algorithm>
#include <numeric>

namespace codegraph::detail {
namespace {

/// Threads are sorted by length only among this many neighbours, whose data is in cache together.
constexpr std::size_t window = 2048;

/// The longest loops of the short threads, and of the middling ones.
constexpr std::array<std::uint32_t, 2> length_classes{32, 1024};

/// Keeps the order of equals.
template <class Key>
void sort_blocks(std::span<Row> rows, std::size_t block, Key key) {
  LargeArray<Bits> keyed(rows.size() / block);
  for (std::size_t at = 0; at < keyed.size(); ++at)
    keyed[at] = Bits{key(rows[at * block])} << 32U | at;
  std::ranges::sort(keyed);
  const std::vector<Row> before(rows.begin(), rows.end());
  for (std::size_t at = 0; at < keyed.size(); ++at) {
    std::copy_n(&before[static_cast<std::uint32_t>(keyed[at]) * block], block, &rows[at * block]);
  }
}

class AddressOrder {
 public:
  AddressOrder(const Pattern& pattern, std::span<const std::uint32_t> addresses,
               const Member& member)
      : pattern_(pattern), addresses_(addresses) {
    constexpr std::size_t most_slots = 128;
    for (std::size_t at = 0; at < pattern.slots.size() && slots_.size() < most_slots; ++at) {
      const Slot& slot = pattern.slots[at];
      const bool is_placed =
          slot.operand.is_element() || (slot.operand.is_temporary() && !slot.is_store);
      if (is_placed && !member.columns(at).empty()) slots_.push_back(at);
    }
  }

  void apply(std::vector<Row>& rows) const {
    double least = irregularity(rows);
    for (const bool stores : {false, true}) {
      const auto slot = std::ranges::find_if(
          slots_, [&](std::size_t at) { return pattern_.slots[at].is_store == stores; });
      if (slot == slots_.end() || least == 0) continue;
      const auto key = [&](const Row& row) { return address(row, *slot); };
      if (std::ranges::is_sorted(rows, {}, key)) continue;
      std::vector<Row> sorted = rows;
      sort_blocks(sorted, 1, key);
      if (const double found = irregularity(sorted); found < 0.7 * least) {
        least = found;
        rows = std::move(sorted);
      }
    }
  }

 private:
  std::uint32_t address(const Row& row, std::size_t slot) const {
    const std::uint32_t value = row.slots[row.member->columns(slot).front()];
    return pattern_.slots[slot].operand.is_temporary() ? addresses_[value] : value;
  }

  /// Of a sample: nothing for a step of 0 or 1, little for a stride, more for a jump.
  double irregularity(std::span<const Row> rows) const {
    rows = rows.subspan(rows.size() / 4, std::min<std::size_t>(rows.size() / 2, 1024));
    double total = 0;
    for (const std::size_t slot : slots_) {
      const auto trips = static_cast<double>(rows.front().member->columns(slot).size());
      std::uint32_t last_step = 0;
      for (std::size_t at = 1; at < rows.size(); ++at) {
        const std::uint32_t step = address(rows[at], slot) - address(rows[at - 1], slot);
        if (step > 1) total += trips * (step == last_step ? 1 : 3);
        last_step = step;
      }
    }
    return total;
  }

  const Pattern& pattern_;
  std::span<const std::uint32_t> addresses_;
  std::vector<std::size_t> slots_;
};

std::uint32_t loop_length(const Row& row) {
  return std::accumulate(row.member->trips.begin(), row.member->trips.end(), 0U);
}

std::uint32_t longest_first(const Row& row) { return ~loop_length(row); }

/// The largest block within which threads have one length, and each slot starts at even steps.
std::size_t find_block(const Part& part) {
  const std::vector<Row>& rows = part.rows;
  std::size_t block = rows.size();
  for (std::size_t at = 1; at < rows.size() && block > 1; ++at) {
    if (rows[at].member->trips != rows[at - 1].member->trips) block = std::gcd(block, at);
  }
  for (std::size_t slot = 0; slot < part.pattern->slots.size(); ++slot) {
    if (part.pattern->slots[slot].operand.is_constant()) continue;
    std::optional<std::uint32_t> stride;
    for (std::size_t at = 1; at < rows.size() && block > 1; ++at) {
      if (at % block == 0 || rows[at].member->columns(slot).empty()) continue;
      const auto first = [&](const Row& row) {
        return row.slots[row.member->columns(slot).front()];
      };
      const std::uint32_t step = first(rows[at]) - first(rows[at - 1]);
      if (!stride) stride = step;
      if (step != *stride) block = std::gcd(block, at);
    }
  }
  return block;
}

/// Threads of one length may have been recorded side by side, or in turn with the other lengths.
void form_blocks(Part& part) {
  part.block = find_block(part);
  if (part.block > 1) return;
  Part sorted = part;
  sort_blocks(sorted.rows, 1, longest_first);
  sorted.block = find_block(sorted);
  if (sorted.block > 1) part = std::move(sorted);
}

/// Whether the threads do little but read one array from end to end, each going on from the last.
/// They then wait on memory, which serves them best in that order.
bool streams(const Part& part) {
  constexpr std::size_t items_of_a_light_trip = 4;
  const std::vector<Slot>& slots = part.pattern->slots;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot].nest->empty() || slots[slot].nest->front()->period > items_of_a_light_trip)
      continue;
    std::size_t jumps = 0;
    std::uint32_t next = 0;
    part.for_each_value(slot, [&](std::uint32_t value) {
      jumps += std::exchange(next, value + 1) != value ? 1 : 0;
    });
    if (4 * jumps < part.rows.size()) return true;
  }
  return false;
}

std::vector<Part> split_by_length(Part part) {
  double total = 0;
  std::uint32_t longest = 0;
  for (const Row& row : part.rows) {
    total += loop_length(row);
    longest = std::max(longest, loop_length(row));
  }
  if (longest <=
      std::max(2.0 * length_classes.front(), 4 * total / static_cast<double>(part.rows.size()))) {
    return {std::move(part)};
  }
  std::vector classes(length_classes.size() + 1, Part{part.pattern, part.stage, {}, part.block});
  for (const Row& row : part.rows) {
    classes[length_classes.end() - std::ranges::lower_bound(length_classes, loop_length(row))]
        .rows.push_back(row);
  }
  std::erase_if(classes, [](const Part& one) { return one.rows.empty(); });
  return classes;
}

}  // namespace

void order_by_address(Part& part, std::span<const std::uint32_t> addresses) {
  constexpr std::size_t fewest_threads = 16;
  if (part.rows.size() < fewest_threads) return;
  AddressOrder(*part.pattern, addresses, *part.rows.front().member).apply(part.rows);
}

void order_by_result(Part& part, std::span<const std::uint32_t> first_uses) {
  const std::vector<Slot>& slots = part.pattern->slots;
  const auto result = std::ranges::find_if(
      slots, [](const Slot& slot) { return slot.is_store && slot.nest->empty(); });
  if (result == slots.end()) return;
  const auto key = [&](const Row& row) {
    const std::uint32_t value =
        row.slots[row.member->columns(static_cast<std::size_t>(result - slots.begin())).front()];
    return result->operand.is_temporary() ? first_uses[value] : value;
  };
  if (!std::ranges::is_sorted(part.rows, {}, key)) sort_blocks(part.rows, 1, key);
}

std::vector<Part> order_by_length(Part part) {
  const bool keeps_order = streams(part);
  if (!keeps_order) form_blocks(part);
  std::vector<Part> parts = split_by_length(std::move(part));
  for (Part& one : parts) {
    const std::span<Row> rows = one.rows;
    const bool is_short = loop_length(rows.front()) <= length_classes.front();
    if ((keeps_order && is_short) || std::ranges::is_sorted(rows, {}, loop_length)) continue;
    const std::size_t span = window * one.block;
    for (std::size_t at = 0; at < rows.size(); at += span) {
      sort_blocks(rows.subspan(at, std::min(span, rows.size() - at)), one.block, longest_first);
    }
  }
  return parts;
}

}  // namespace codegraph::detail
