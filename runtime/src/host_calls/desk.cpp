#include "host_calls/desk.hpp"

#include <cstring>
#include <numeric>

#include "system/stopwatch.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

/// Starting a thread takes tens of microseconds.
std::size_t count_servers(const HostService& service, const Pace& pace, std::size_t requests) {
  constexpr double seconds_worth_a_thread = 150e-6;
  if (!service.options.thread_safe) return 1;
  const double work = pace.estimate().work;
  const auto most = static_cast<double>(std::min(available_threads(), requests));
  return static_cast<std::size_t>(
      work < 0
          ? most
          : std::clamp(work * static_cast<double>(requests) / seconds_worth_a_thread, 1.0, most));
}

}  // namespace

void Desk::add(Tile& tile) {
  waiting_.push_back(&tile);
  waiting_requests_ += tile.next_order()->left();
}

/// Joining tiles saves a latency for each, but copies all their requests.
std::size_t Desk::ample_batch() const {
  constexpr double least_saving = 2;
  const Order& first = *waiting_.front()->next_order();
  const HostService& service = service_of(first.function());
  if (service.options.batch_size > 0) return service.options.batch_size;
  if (!service.takes_batches && !service.options.thread_safe) return 1;
  const Pace::Estimate pace = course_.paces[first.function()].estimate();
  const bool pays = pace.latency > least_saving * pace.joining * static_cast<double>(first.left());
  return pays ? std::max<std::size_t>(pace.ample, 1) : 1;
}

bool Desk::has_an_ample_batch() const {
  return !waiting_.empty() && waiting_requests_ >= ample_batch();
}

/// The stock must last until new tiles come. If the host is the slower, one for each thread does.
bool Desk::is_stocked() const {
  constexpr std::size_t fewest_tiles = 4;
  if (waiting_.size() < std::max(fewest_tiles, threads_)) return false;
  const std::size_t function = waiting_.front()->next_order()->function();
  const HostService& service = service_of(function);
  const bool may_want_any = service.takes_batches && service.options.batch_size == 0 &&
                            !course_.paces[function].estimate().is_known();
  return !may_want_any && waiting_requests_ / 2 >= ample_batch();
}

/// A batch that began just before the last tiles came would cost them its whole latency.
bool Desk::is_worth_waiting(std::size_t function, double seconds_to_last) {
  const HostService& service = service_of(function);
  if (service.options.batch_size > 0) return true;
  const double latency = service.takes_batches ? course_.paces[function].estimate().latency : 0;
  if (!deadline_ && seconds_to_last < latency) {
    deadline_ = Clock::now() +
                std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(latency));
  }
  return deadline_ && Clock::now() < *deadline_;
}

bool Desk::take_batch(std::optional<double> seconds_to_last) {
  if (waiting_.empty()) return false;
  const std::size_t function = waiting_.front()->next_order()->function();
  const std::size_t ample = ample_batch();
  const bool is_fixed = service_of(function).options.batch_size > 0;
  std::size_t count = 0;
  batch_.clear();
  for (auto tile = waiting_.begin(); tile != waiting_.end() && count < ample; ++tile) {
    Order* order = (*tile)->next_order();
    if (order->function() != function) continue;
    batch_.push_back({*tile, order, std::min(order->left(), is_fixed ? ample - count : ~0UL)});
    count += batch_.back().count;
  }
  if (count < ample && seconds_to_last && is_worth_waiting(function, *seconds_to_last))
    return false;

  deadline_.reset();
  auto part = batch_.begin();
  std::erase_if(waiting_, [&](const Tile* tile) {
    if (part == batch_.end() || part->tile != tile) return false;
    waiting_requests_ -= part++->order->left();
    return true;
  });
  return true;
}

void Desk::serve_batch() {
  Order& first = *batch_.front().order;
  if (batch_.size() == 1) {
    call_function(batch_.front().count, first.arguments, first.results, first.served);
    return;
  }
  std::size_t count = 0;
  for (const Part& part : batch_) count += part.count;
  const HostSignature& signature = service_of(first.function()).signature;
  shape_columns(arguments_, signature.arguments, count);
  shape_columns(results_, signature.results, count);

  const double joining = copy_parts(count, false);
  call_function(count, arguments_, results_, 0);
  course_.paces[first.function()].note_joining(count, joining + copy_parts(count, true));
}

double Desk::copy_parts(std::size_t count, bool are_results) {
  std::vector<Order::Column>& own = are_results ? results_ : arguments_;
  std::vector<std::size_t> rows{0};
  for (const Part& part : batch_) rows.push_back(rows.back() + part.count);
  const std::size_t threads = threads_to_copy(count * own.size() * sizeof(Bits));
  std::vector<double> seconds(batch_.size());
  run_on_threads(threads, batch_.size(), [&](std::size_t number) {
    const Stopwatch clock;
    const auto [tile, order, length] = batch_[number];
    for (std::size_t at = 0; at < own.size(); ++at) {
      std::byte* theirs = (are_results ? order->results : order->arguments)[at].at(order->served);
      std::byte* ours = own[at].at(rows[number]);
      std::memcpy(are_results ? theirs : ours, are_results ? ours : theirs,
                  length * size_of(own[at].type));
    }
    seconds[number] = clock.seconds();
  });
  return std::reduce(seconds.begin(), seconds.end());
}

void Desk::call_function(std::size_t count, std::span<Order::Column> arguments,
                         std::span<Order::Column> results, std::size_t first) {
  const std::size_t function = batch_.front().order->function();
  const HostService& service = service_of(function);
  Pace& pace = course_.paces[function];
  const bool is_ordered =
      service.signature.is_ordered() &&
      std::ranges::any_of(batch_, [](const Part& part) { return part.order->has_repeats(); });
  const std::size_t threads = is_ordered ? 1 : count_servers(service, pace, count);
  std::vector<double> seconds(threads);
  const Stopwatch clock;
  run_on_threads(threads, threads, [&](std::size_t part) {
    const std::size_t begin = count * part / threads;
    std::vector<void*> columns;
    for (const std::span<Order::Column> list : {arguments, results}) {
      for (Order::Column& column : list) columns.push_back(column.at(first + begin));
    }
    seconds[part] = time_on_host([&] {
      service.serve(count * (part + 1) / threads - begin, columns.data(),
                    columns.data() + arguments.size());
    });
  });
  pace.note(count, clock.seconds(), std::reduce(seconds.begin(), seconds.end()));
  if (tally_ == nullptr) return;
  tally_->requests += count;
  ++tally_->batches;
}

std::vector<Tile*> Desk::end_batch() {
  std::vector<Tile*> answered;
  for (const auto& [tile, order, count] : batch_) {
    order->served += count;
    if (tile->next_order() == nullptr) {
      answered.push_back(tile);
    } else {
      add(*tile);
    }
  }
  return answered;
}

}  // namespace codegraph::detail
