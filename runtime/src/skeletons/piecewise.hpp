// A skeleton's call in pieces: because it does not fit on its device, or is shared among several
// back ends or processes. A fold's pieces are blocks of its tree, so its bits are as ever.
#pragma once

#include "peers/session.hpp"
#include "skeletons/skeleton_piece.hpp"
#include "splits/sharer.hpp"

namespace codegraph::detail {

/// Which units of a call this process has, among those of all.
struct PeerPlace {
  PeerSession& session;
  std::size_t origin = 0;  ///< The number of its first.
  std::size_t all_units = 0;
};

/// Gives the call's first point and row their numbers among all. Throws `Error` if the processes'
/// calls are not parts of one.
PeerPlace find_place(CheckedCall& call, PeerSession& session);

struct Piecewise {
  const CheckedCall& call;
  const SkeletonArrays& arrays;  ///< On the host.
  Backend& backend;
  Sharer* sharer;  ///< If the back end has members.
  bool is_divisible;
  const PeerPlace* place;  ///< If other processes have other points.

  /// Answers a piece on a back end, or throws `Declined`. Several threads may call it at once.
  std::function<void(Backend&, const CheckedCall&)> run;

  /// Combines two terms, on the caller's thread.
  std::function<std::vector<Bits>(std::span<const Bits>, std::span<const Bits>)> combine;
};

/// Throws `Error` if even one unit finds no room.
void run_piecewise(const Piecewise& how, Tally& tally);

}  // namespace codegraph::detail
