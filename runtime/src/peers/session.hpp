// The exchanges of one call that several processes make together.
#pragma once

#include <exception>
#include <span>

#include <codegraph/peers.hpp>

namespace codegraph::detail {

/// A process that fails tells the others in the next exchange that they make, whichever that is.
/// So all leave the call at one point, and none waits for a message that will not come.
class PeerSession {
 public:
  /// Runs `steps`, which may make exchanges, and then makes the last. Inside another of the same
  /// peers it is part of that one, since some may have failed before they came to it.
  static void run(const Peers& peers, const std::function<void(PeerSession&)>& steps);

  /// The one that this thread's skeletons are to join, or null.
  static PeerSession*& for_skeletons();

  std::size_t rank() const { return static_cast<std::size_t>(peers_.rank()); }
  std::size_t exchanges() const { return exchanges_; }

  /// Every process's text, by rank. Throws `PeerError` if another has failed, or if they are not
  /// all at the step of this name.
  std::vector<std::string> exchange_text(std::string_view step, std::string_view text);
  std::vector<std::vector<Bits>> exchange(std::string_view step, std::span<const Bits> words);

 private:
  PeerSession(const Peers& peers, PeerSession* outer) : peers_(peers), outer_(outer) {}
  void take(const std::function<void(PeerSession&)>& steps);

  const Peers& peers_;
  PeerSession* outer_;  ///< One of other peers that this thread is in, or null.
  std::size_t exchanges_ = 0;
  std::exception_ptr ending_;  ///< Once all know of a failure.
};

}  // namespace codegraph::detail
