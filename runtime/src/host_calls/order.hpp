// Kernels write requests, and read answers, as words. Host functions take arrays of their types.
#pragma once

#include <codegraph/ir/itinerary.hpp>

#include "pieces/piece.hpp"

namespace codegraph::detail {

/// The instances of a tile.
struct TileLanes {
  const BatchPiece& piece;
  const CallContext& context;

  /// Visits those that run.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Failure& one : piece.only) visit(one.instance);
    for (std::size_t lane = 0; piece.only.empty() && lane < piece.count; ++lane) visit(lane);
  }

  /// Whether they have run before, and so may have had their answers.
  bool are_repeated() const { return context.journal != nullptr && !piece.only.empty(); }

  Journal::Page& page(std::size_t lane) const {
    return context.journal->page(context.first + piece.first + lane);
  }

  void rewind_journal() const;
};

/// A tile's requests to one function.
class Order {
 public:
  /// An array of one of its arguments, or of one of its results.
  struct Column {
    Type type;
    LargeArray<std::byte> values;

    std::byte* at(std::size_t row) { return values.data() + row * size_of(type); }
  };

  /// Takes those of `requests` that are made, and that the journal cannot answer. `first_request`
  /// and `first_answer` are where they start among an instance's words.
  void place(const Itinerary& itinerary, const Leg& leg, const Requests& requests,
             const TileLanes& lanes, const Bits* first_request, Bits* answers,
             std::size_t first_answer);

  std::size_t function() const { return requests_.function; }
  std::size_t left() const { return count_ - served; }

  /// Whether an instance may have several.
  bool has_repeats() const { return requests_.count > 1; }

  /// Writes the results among the tile's answers.
  void deliver(const Leg& leg, Bits* answers) const;

  /// Keeps what these instances were told.
  void write_to_journal(const TileLanes& lanes, std::span<const Failure> instances) const;

  std::vector<Column> arguments;
  std::vector<Column> results;
  std::size_t served = 0;

 private:
  /// Calls `visit(row, lane, repeat)` on each request.
  template <class Visit>
  void for_each_row(Visit visit) const;

  const HostService* service_ = nullptr;
  Requests requests_;
  std::size_t first_answer_ = 0;
  std::size_t count_ = 0;

  /// Unless all lanes make all the requests: the lane and the repeat of each that is made.
  bool is_whole_ = true;
  std::vector<std::array<std::uint32_t, 2>> places_;
};

/// Makes a column of so many rows for each type.
void shape_columns(std::vector<Order::Column>& columns, std::span<const Type> types,
                   std::size_t rows);

/// Makes an order of each of a leg's runs of requests. The memory of earlier ones is used again.
void place_orders(const Itinerary& itinerary, const Leg& leg, const TileLanes& lanes,
                  const Bits* requests, Bits* answers, std::vector<Order>& orders);

}  // namespace codegraph::detail
