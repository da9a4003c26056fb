#pragma once

#include <deque>

#include "host_calls/order.hpp"
#include "pieces/station.hpp"

namespace codegraph::detail {

/// A station, and how far its piece has come. One thread at a time has it.
class Tile {
 public:
  Tile(const Course& course, const Call& call, std::unique_ptr<Station> station)
      : course_(course), call_(call), station_(std::move(station)) {}

  void begin(BatchPiece piece);

  /// Runs legs until the piece has ended, and returns true; or until it has orders for the host.
  /// Those must all be served before it goes on.
  bool advance();

  /// The first that is not yet served, or null.
  Order* next_order();

  /// Once it has ended.
  void report(std::vector<Failure>& failures) const { piece_.report(failures_, failures); }

 private:
  TileLanes lanes() const { return {piece_, call_.context}; }
  bool goes_round_again() const;
  void take_answers(const Leg& leg);

  const Course& course_;
  const Call& call_;
  std::unique_ptr<Station> station_;
  BatchPiece piece_;
  std::optional<std::size_t> leg_;  ///< The one that ran last.
  std::vector<Order> orders_;       ///< Of that.
  std::size_t served_ = 0;
  std::deque<Order> past_orders_;  ///< For the journal, if an instance should fail.
  std::vector<Failure> failures_;
};

}  // namespace codegraph::detail
