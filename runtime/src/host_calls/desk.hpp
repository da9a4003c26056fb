// Where parked tiles wait for the host. What has queued while one batch was served is the next.
#pragma once

#include <chrono>
#include <deque>

#include "host_calls/pace.hpp"
#include "pieces/tile.hpp"

namespace codegraph::detail {

/// Its user holds a lock, except over `serve_batch`. Only the caller's thread deals with batches.
class Desk {
 public:
  using Clock = std::chrono::steady_clock;

  /// So many `threads` bring the tiles.
  Desk(const Course& course, std::size_t threads, Tally* tally)
      : course_(course), threads_(threads), tally_(tally) {}

  /// The tile has an order to be served.
  void add(Tile& tile);

  bool has_an_ample_batch() const;

  /// Whether enough is waiting for the next few batches, so that more tiles would only take memory.
  bool is_stocked() const;

  /// Returns false if there is nothing to serve, or if it is better to wait. `seconds_to_last` is
  /// how soon the other tiles will all have come, if any can come before a batch is served.
  bool take_batch(std::optional<double> seconds_to_last);

  /// If it chose to wait: until when, at the most.
  std::optional<Clock::time_point> deadline() const { return deadline_; }

  /// Throws what the function does.
  void serve_batch();

  /// Returns the tiles that now have all their answers.
  std::vector<Tile*> end_batch();

 private:
  /// Some of an order's requests.
  struct Part {
    Tile* tile;
    Order* order;
    std::size_t count;
  };

  const HostService& service_of(std::size_t function) const {
    return course_.itinerary->functions[function].bound();
  }

  /// The requests past which the next batch takes no further tile.
  std::size_t ample_batch() const;
  bool is_worth_waiting(std::size_t function, double seconds_to_last);

  /// Between the orders and the batch's own arrays. Returns the seconds of all its threads.
  double copy_parts(std::size_t count, bool are_results);

  void call_function(std::size_t count, std::span<Order::Column> arguments,
                     std::span<Order::Column> results, std::size_t first);

  const Course& course_;
  std::size_t threads_;
  Tally* tally_;
  std::deque<Tile*> waiting_;
  std::size_t waiting_requests_ = 0;  ///< In their next orders.
  std::optional<Clock::time_point> deadline_;

  std::vector<Part> batch_;
  std::vector<Order::Column> arguments_;  ///< Of a batch that has several parts.
  std::vector<Order::Column> results_;
};

}  // namespace codegraph::detail
