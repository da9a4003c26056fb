// The exchanges of one call that several processes make together.
#pragma once

#include <span>

#include <codegraph/peers.hpp>

namespace codegraph::detail {

/// A process that fails tells the others in the next exchange that they make, whichever that is.
/// So all leave the call at one point, and none waits for a message that will not come.
class PeerSession {
 public:
  /// Runs `steps`, which may make exchanges, and then makes the last.
  static void run(const Peers& peers, const std::function<void(PeerSession&)>& steps);

  /// The one that the skeleton which this thread calls next is to join, or null.
  static PeerSession*& awaiting_a_skeleton();

  std::size_t rank() const { return static_cast<std::size_t>(peers_.rank()); }

  /// Every process's words, by rank. Throws `PeerError` if another has failed, or if they are not
  /// all at the step of this name.
  std::vector<std::vector<Bits>> exchange(std::string_view step, std::span<const Bits> words);

 private:
  explicit PeerSession(const Peers& peers) : peers_(peers) {}

  const Peers& peers_;
  bool has_ended_ = false;
};

}  // namespace codegraph::detail
