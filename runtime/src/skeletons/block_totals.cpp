#include "skeletons/block_totals.hpp"

#include <bit>
#include <ranges>

namespace codegraph::detail {

FoldBlock FoldBlock::longest_at(std::size_t first, std::size_t end, std::size_t all) {
  const std::size_t aligned = first == 0 ? all : std::size_t{1} << std::countr_zero(first);
  const std::size_t left = end - first;
  return {first, end == all && left <= aligned ? left : std::bit_floor(std::min(aligned, left))};
}

std::vector<Bits> pack_blocks(std::span<const FoldBlock> blocks) {
  std::vector<Bits> words;
  for (const auto& [first, count, totals] : blocks) {
    for (const std::size_t number : {first, count, totals.size()}) words.push_back(number);
    words.insert(words.end(), totals.begin(), totals.end());
  }
  return words;
}

std::vector<FoldBlock> unpack_blocks(std::span<const Bits> words) {
  std::vector<FoldBlock> blocks;
  for (; !words.empty(); words = words.subspan(3 + words[2])) {
    const std::span<const Bits> totals = words.subspan(3, words[2]);
    blocks.push_back({words[0], words[1], {totals.begin(), totals.end()}});
  }
  return blocks;
}

void BlockTree::push(FoldBlock block) {
  for (; !stack_.empty() && stack_.back().count == block.count; stack_.pop_back())
    block = {stack_.back().first, 2 * block.count, join(stack_.back().totals, block.totals)};
  stack_.push_back(std::move(block));
}

Totals BlockTree::prefix() const {
  Totals prefix = initial_;
  for (const FoldBlock& block : stack_) prefix = join(prefix, block.totals);
  return prefix;
}

Totals BlockTree::total() const {
  Totals total;
  for (const FoldBlock& block : stack_ | std::views::reverse) total = join(block.totals, total);
  return join(initial_, total);
}

Totals BlockTree::join(const Totals& left, const Totals& right) const {
  if (left.empty()) return right;
  return right.empty() ? left : combine_(left, right);
}

}  // namespace codegraph::detail
