// Reductions and scans with any associative function, in one order on every back end.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <codegraph/ir/id.hpp>

namespace codegraph::detail {

/// Changes the meaning of a program of one stage, which has two kernels.
///
/// The stores of the first give a *term*, which has a *member* for each of them. The terms along
/// its last axis are combined as `FoldTree` says, and the results are stored in their place. It has
/// at most one other axis, whose points are the *rows*.
///
/// The second has no axes, and combines two terms. For each member it has a buffer of
/// `Storage::operands`.
struct Fold {
  enum class Kind : std::uint8_t {
    total,      ///< Of each row. The stores' indices do not depend on the last axis.
    inclusive,  ///< Each term, after its prefix. A scan has one row.
    exclusive   ///< Each term's prefix.
  };

  /// The elements of a buffer of operands.
  static constexpr std::int64_t left = 0;
  static constexpr std::int64_t right = 1;
  static constexpr std::int64_t combined = 2;

  /// A guard that a term fails marks the instance whose number is the term's, counting row by row,
  /// over this. One that fails in combining marks instance 0. All results are then undefined.
  static constexpr std::int64_t terms_of_an_instance = 4096;

  Kind kind = Kind::total;
  std::vector<BufferId> operands;

  /// Scalars, which come before every row. Only an exclusive scan must have them.
  std::vector<BufferId> initial;

  /// A temporary for the totals of pieces of rows, once a schedule has added it.
  std::optional<BufferId> pieces;

  bool is_scan() const { return kind != Kind::total; }
};

/// The order in which terms are combined. A *block* is 2^k terms that start at a multiple of 2^k,
/// and its total is that of its first half combined with that of its second. The first n terms are
/// one block for each bit that is set in n, longest first. So any schedule whose pieces are blocks
/// gives the same bits, however many threads and lanes it has.
template <class Term, class Combine>
class FoldTree {
 public:
  FoldTree(Combine combine, std::optional<Term> initial, bool keeps_prefixes)
      : combine_(std::move(combine)),
        initial_(std::move(initial)),
        keeps_prefixes_(keeps_prefixes) {}

  void push(Term term) {
    for (std::uint64_t number = count_++; number % 2 == 1; number /= 2) {
      term = combine_(totals_.back(), term);
      totals_.pop_back();
      if (keeps_prefixes_) prefixes_.pop_back();
    }
    if (keeps_prefixes_) prefixes_.push_back(after_prefix(term));
    totals_.push_back(std::move(term));
  }

  /// The initial value and the blocks so far, combined from the left. Null if there are neither.
  const Term* prefix() const {
    if (!prefixes_.empty()) return &prefixes_.back();
    return initial_ ? &*initial_ : nullptr;
  }

  Term after_prefix(const Term& term) { return prefix() ? combine_(*prefix(), term) : term; }

  /// The same, combined from the right.
  std::optional<Term> total() {
    if (totals_.empty()) return initial_;
    Term total = totals_.back();
    for (std::size_t at = totals_.size() - 1; at-- > 0;) total = combine_(totals_[at], total);
    return initial_ ? combine_(*initial_, total) : total;
  }

 private:
  Combine combine_;
  std::optional<Term> initial_;
  bool keeps_prefixes_;
  std::uint64_t count_ = 0;
  std::vector<Term> totals_;
  std::vector<Term> prefixes_;  ///< Up to the end of each block.
};

/// Folds one row of `length` terms. `term(at)` gives each, and `put(at, result)` takes the results.
template <class Term, class Combine, class Get, class Put>
void fold_row(Fold::Kind kind, std::size_t length, std::optional<Term> initial, Combine combine,
              Get term, Put put) {
  FoldTree tree(std::move(combine), std::move(initial), kind != Fold::Kind::total);
  for (std::size_t at = 0; at < length; ++at) {
    Term next = term(at);
    if (kind == Fold::Kind::inclusive) put(at, tree.after_prefix(next));
    if (kind == Fold::Kind::exclusive) put(at, *tree.prefix());
    if (kind == Fold::Kind::total || at + 1 < length) tree.push(std::move(next));
  }
  if (kind != Fold::Kind::total) return;
  if (const std::optional<Term> total = tree.total()) put(0, *total);
}

}  // namespace codegraph::detail
