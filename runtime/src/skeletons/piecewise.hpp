// A skeleton's call in pieces: because it does not fit on its device, or is shared among several
// back ends or processes. A fold's pieces are blocks of its tree, so its bits are as ever.
#pragma once

#include "peers/session.hpp"
#include "skeletons/skeleton_piece.hpp"
#include "splits/sharer.hpp"

namespace codegraph::detail {

struct Piecewise {
  const CheckedCall& call;
  const SkeletonArrays& arrays;  ///< On the host.
  Backend& backend;
  Sharer* sharer;  ///< If the back end has members.
  bool is_divisible;
  PeerSession* session;  ///< If other processes have other points.

  /// Answers a piece on a back end, or throws `Declined`. Several threads may call it at once.
  std::function<void(Backend&, const CheckedCall&)> run;

  /// Combines two terms on the host.
  std::function<std::vector<Bits>(std::span<const Bits>, std::span<const Bits>)> combine;
};

/// Throws `Error` if even one unit finds no room.
void run_piecewise(const Piecewise& how, Tally& tally);

}  // namespace codegraph::detail
