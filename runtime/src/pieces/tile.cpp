#include "pieces/tile.hpp"

#include <algorithm>

namespace codegraph::detail {

void Tile::begin(BatchPiece piece) {
  piece_ = std::move(piece);
  leg_.reset();
}

bool Tile::advance() {
  const std::span<const Leg> legs = course_.legs();
  if (!leg_) {
    lanes().rewind_journal();
    station_->load(piece_);
  }
  do {
    std::size_t next = 0;
    if (leg_) {
      const Leg& last = legs[*leg_];
      take_answers(last);
      next = last.repeats_from && goes_round_again() ? *last.repeats_from : *leg_ + 1;
    }
    leg_ = next;
    station_->run(legs[next]);
    if (legs[next].requests.empty()) continue;
    place_orders(*course_.itinerary, legs[next], lanes(), station_->requests(), station_->answers(),
                 orders_);
    served_ = 0;
    if (next_order() != nullptr) return false;
  } while (*leg_ + 1 < legs.size());

  failures_ = station_->unload();
  for (const Order& order : past_orders_) order.write_to_journal(lanes(), failures_);
  past_orders_.clear();
  return true;
}

Order* Tile::next_order() {
  while (served_ < orders_.size() && orders_[served_].left() == 0) ++served_;
  return served_ < orders_.size() ? &orders_[served_] : nullptr;
}

bool Tile::goes_round_again() const {
  const Bits* goes_on = station_->requests();
  bool found = false;
  lanes().for_each([&](std::size_t lane) { found = found || goes_on[lane] != 0; });
  return found;
}

void Tile::take_answers(const Leg& leg) {
  if (leg.requests.empty()) return;
  for (const Order& order : orders_) order.deliver(leg, station_->answers());
  if (call_.context.journal == nullptr || !course_.module().guarded) return;
  std::ranges::move(orders_, std::back_inserter(past_orders_));
  orders_.clear();
}

}  // namespace codegraph::detail
