// Some of a skeleton's points, as a call of their own.
#pragma once

#include <list>

#include "skeletons/stand.hpp"

namespace codegraph::detail {

/// A call is cut between *units*. They are rows if it has a grid, unless all its points are one
/// fold; and otherwise points.
struct Units {
  explicit Units(const CheckedCall& call);

  std::size_t count;
  std::size_t points;  ///< In each.
};

/// What a piece of a fold is for.
struct FoldPart {
  /// If set, it gives only its totals, there: the members of each, one after another.
  std::vector<Bits>* totals = nullptr;
  std::span<const Bits> initial;
};

class SkeletonPiece {
 public:
  /// The arrays must be on the host.
  SkeletonPiece(const CheckedCall& whole, const SkeletonArrays& arrays, std::size_t first,
                std::size_t count, const FoldPart& part);
  SkeletonPiece(const SkeletonPiece&) = delete;
  SkeletonPiece& operator=(const SkeletonPiece&) = delete;

  const CheckedCall& checked() const { return checked_; }

  /// Follows its run.
  void deliver_totals() const;

 private:
  void set_extents(std::size_t first, std::size_t count);
  void cut_input(std::size_t at, const CheckedCall& whole);
  void add_halos(SkeletonArgument& input, std::int64_t halo, std::size_t lines);
  std::byte* make_room(Passed& array, std::size_t elements);

  FoldPart part_;
  std::vector<SkeletonArgument> outputs_;
  std::vector<SkeletonArgument> inputs_;
  std::vector<SkeletonArgument> extras_;
  SkeletonCall call_;
  CheckedCall checked_;
  std::list<LargeArray<std::byte>> memory_;

  // Its arrays are cut into *lines*: rows, or with no grid points.
  std::size_t width_;
  std::size_t first_line_ = 0;
  std::size_t lines_ = 0;
};

}  // namespace codegraph::detail
