#include "host_calls/order.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

/// Calls `use` with the column's elements, as unsigned integers of their width.
template <class Column, class Use>
void with_elements(Column& column, Use use) {
  void* values = const_cast<std::byte*>(column.values.data());
  if (size_of(column.type) == 8) return use(static_cast<std::uint64_t*>(values));
  if (size_of(column.type) == 4) return use(static_cast<std::uint32_t*>(values));
  use(static_cast<std::uint8_t*>(values));
}

std::vector<Bits> row_of(std::span<const Order::Column> columns, std::size_t row) {
  std::vector<Bits> words;
  for (const auto& [type, values] : columns)
    words.push_back(read_element(type, values.data(), row));
  return words;
}

std::size_t words_of_one(const HostSignature& signature, const Requests& requests) {
  return signature.arguments.size() + (requests.are_conditional ? 1 : 0);
}

}  // namespace

void shape_columns(std::vector<Order::Column>& columns, std::span<const Type> types,
                   std::size_t rows) {
  columns.resize(types.size());
  for (std::size_t at = 0; at < types.size(); ++at) {
    columns[at].type = types[at];
    columns[at].values.resize(rows * size_of(types[at]));
  }
}

void TileLanes::rewind_journal() const {
  if (are_repeated()) for_each([&](std::size_t lane) { page(lane).rewind(); });
}

template <class Visit>
void Order::for_each_row(Visit visit) const {
  const std::size_t count = count_;
  const std::size_t repeats = requests_.count;
  if (!is_whole_) {
    for (std::size_t row = 0; row < count; ++row) visit(row, places_[row][0], places_[row][1]);
  } else if (repeats == 1) {
    for (std::size_t row = 0; row < count; ++row) visit(row, row, 0);
  } else {
    for (std::size_t row = 0, lane = 0; row < count; ++lane) {
      for (std::size_t repeat = 0; repeat < repeats; ++repeat) visit(row++, lane, repeat);
    }
  }
}

void Order::place(const Itinerary& itinerary, const Leg& leg, const Requests& requests,
                  const TileLanes& lanes, const Bits* first_request, Bits* answers,
                  std::size_t first_answer) {
  service_ = &itinerary.functions[requests.function].bound();
  requests_ = requests;
  first_answer_ = first_answer;
  served = 0;
  const HostSignature& signature = service_->signature;
  const std::size_t words = words_of_one(signature, requests);
  const std::size_t stride = leg.request_words;
  const Bits* given = first_request + (requests.are_conditional ? 1 : 0);

  is_whole_ = !requests.are_conditional && lanes.piece.only.empty();
  places_.clear();
  const auto sort_out = [&](std::size_t lane, std::size_t repeat) {
    const std::size_t start = lane * stride + repeat * words;
    Bits* replies =
        answers + lane * leg.answer_words + first_answer + repeat * signature.results.size();
    if (requests.are_conditional && first_request[start] == 0) {
      std::fill_n(replies, signature.results.size(), 0);
      return;
    }
    if (lanes.are_repeated()) {
      const Bits* passed = given + start;
      if (const Journal::Answer* known =
              lanes.page(lane).replay({service_, {passed, passed + signature.arguments.size()}})) {
        if (known->thrown) std::rethrow_exception(known->thrown);
        std::ranges::copy(known->results, replies);
        return;
      }
    }
    places_.push_back({static_cast<std::uint32_t>(lane), static_cast<std::uint32_t>(repeat)});
  };
  if (!is_whole_) {
    lanes.for_each([&](std::size_t lane) {
      for (std::size_t repeat = 0; repeat < requests.count; ++repeat) sort_out(lane, repeat);
    });
  }
  count_ = is_whole_ ? lanes.piece.count * requests.count : places_.size();

  shape_columns(arguments, signature.arguments, count_);
  shape_columns(results, signature.results, count_);
  for (Column& column : arguments) {
    with_elements(column, [&, from = given++]<class Word>(Word* to) {
      for_each_row([=](std::size_t row, std::size_t lane, std::size_t repeat) {
        to[row] = static_cast<Word>(from[lane * stride + repeat * words]);
      });
    });
  }
}

void Order::deliver(const Leg& leg, Bits* answers) const {
  const std::size_t stride = leg.answer_words;
  const std::size_t words = results.size();
  for (std::size_t at = 0; at < words; ++at) {
    with_elements(results[at], [&, to = answers + first_answer_ + at](const auto* from) {
      for_each_row([=](std::size_t row, std::size_t lane, std::size_t repeat) {
        to[lane * stride + repeat * words] = from[row];
      });
    });
  }
}

void Order::write_to_journal(const TileLanes& lanes, std::span<const Failure> instances) const {
  if (instances.empty()) return;
  auto next = instances.begin();
  for_each_row([&](std::size_t row, std::size_t lane, std::size_t /*repeat*/) {
    while (next != instances.end() && next->instance < lane) ++next;
    if (next != instances.end() && next->instance == lane)
      lanes.page(lane).add({service_, row_of(arguments, row)}, {row_of(results, row)});
  });
}

void place_orders(const Itinerary& itinerary, const Leg& leg, const TileLanes& lanes,
                  const Bits* requests, Bits* answers, std::vector<Order>& orders) {
  orders.resize(leg.requests.size());
  std::size_t first_answer = 0;
  for (std::size_t at = 0; at < orders.size(); ++at) {
    const Requests& run = leg.requests[at];
    const HostSignature& signature = itinerary.functions[run.function].signature;
    orders[at].place(itinerary, leg, run, lanes, requests, answers, first_answer);
    requests += run.count * words_of_one(signature, run);
    first_answer += run.count * signature.results.size();
  }
}

}  // namespace codegraph::detail
