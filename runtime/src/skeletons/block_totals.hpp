// `FoldTree`, for terms that come a block at a time, already totalled.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <codegraph/type.hpp>

namespace codegraph::detail {

/// The members of the total of each of a call's folds. Empty if there is none.
using Totals = std::vector<Bits>;

/// 2^k terms that start at a multiple of 2^k. The last of all may be cut short.
struct FoldBlock {
  /// The longest that starts at `first` and does not pass `end`, of so many terms in all.
  static FoldBlock longest_at(std::size_t first, std::size_t end, std::size_t all);

  std::size_t first = 0;
  std::size_t count = 0;
  Totals totals;
};

/// To send to other processes.
std::vector<Bits> pack_blocks(std::span<const FoldBlock> blocks);
std::vector<FoldBlock> unpack_blocks(std::span<const Bits> words);

class BlockTree {
 public:
  using Combine = std::function<Totals(const Totals&, const Totals&)>;

  BlockTree(const Combine& combine, Totals initial)
      : combine_(combine), initial_(std::move(initial)) {}

  /// Each follows the one before.
  void push(FoldBlock block);

  /// As those of `FoldTree`.
  Totals prefix() const;
  Totals total() const;

 private:
  Totals join(const Totals& left, const Totals& right) const;

  const Combine& combine_;
  Totals initial_;
  std::vector<FoldBlock> stack_;  ///< The longest first.
};

}  // namespace codegraph::detail
