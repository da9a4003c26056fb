#include "pieces/pipeline.hpp"

#include <condition_variable>
#include <deque>
#include <list>

#include <codegraph/ir/rounding.hpp>

#include "device/device.hpp"
#include "host_calls/desk.hpp"
#include "pieces/tile.hpp"
#include "system/stopwatch.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {
namespace {

class Pipeline {
 public:
  Pipeline(const Course& course, const Call& call)
      : course_(course),
        call_(call),
        cutting_(plan_cutting(course, call)),
        desk_(course, cutting_.threads, call.tally) {
    const auto stations = course.backend.as_device() != nullptr ? device_stations : host_stations;
    make_station_ = stations(course, call, cutting_.threads);
    make_first_station();
  }

  std::vector<Failure> run() && {
    // While it waits for a device, the caller could serve nothing.
    const bool only_serves = course_.itinerary != nullptr &&
                             course_.backend.as_device() != nullptr &&
                             call_.count > cutting_.longest;
    {
      const std::vector<std::jthread> helpers =
          start_helpers(cutting_.threads - (only_serves ? 0 : 1), [this] { help(); });
      lead(!only_serves || helpers.empty());
    }
    if (thrown_) std::rethrow_exception(thrown_);
    std::ranges::sort(failures_, {}, &Failure::instance);
    return std::move(failures_);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void make_first_station() {
    while (tiles_.empty()) {
      try {
        idle_.push_back(&tiles_.emplace_back(course_, call_, make_station_(cutting_.longest)));
      } catch (const NoRoom&) {
        if (cutting_.longest <= cutting_.granule) throw;
        cutting_.longest = round_up(cutting_.longest / 2, cutting_.granule);
        cutting_.shortest = std::min(cutting_.shortest, cutting_.longest);
      }
    }
  }

  bool is_over() const { return thrown_ || (next_ == call_.count && under_way_ == 0); }
  std::size_t free_stations() const { return idle_.size() + cutting_.stations - stations_; }
  bool can_begin() const { return next_ < call_.count && free_stations() > 0; }

  void help() {
    Lock lock(mutex_);
    while (!is_over()) {
      if (!attempt(lock, [&] { return drive(lock); })) work_.wait(lock);
    }
  }

  /// If the caller `drives` too, a short batch would cost the kernels its whole latency.
  void lead(bool drives) {
    Lock lock(mutex_);
    while (!is_over()) {
      const bool has_worked = attempt(lock, [&] {
        return (drives && !desk_.has_an_ample_batch() && drive(lock)) || serve(lock) ||
               (drives && drive(lock));
      });
      if (has_worked) continue;
      if (const auto deadline = desk_.deadline()) {
        news_.wait_until(lock, *deadline);
      } else {
        news_.wait(lock);
      }
    }
  }

  /// Returns whether there was anything to do. The first exception ends the call.
  template <class Step>
  bool attempt(Lock& lock, Step step) {
    try {
      if (!step()) return false;
    } catch (...) {
      if (!lock) lock.lock();
      if (!thrown_) thrown_ = std::current_exception();
    }
    if (is_over()) work_.notify_all();
    if (is_over() || course_.itinerary != nullptr) news_.notify_one();
    return true;
  }

  /// Takes a tile as far as it can go without the host.
  bool drive(Lock& lock) {
    Tile* tile = nullptr;
    if (!answered_.empty()) {
      tile = answered_.front();
      answered_.pop_front();
    } else if (!can_begin() || desk_.is_stocked()) {
      return false;
    } else if (idle_.empty()) {
      add_station(lock);
      return true;
    } else if (tile = begin_tile(); tile == nullptr) {
      return true;
    }

    ++running_;
    lock.unlock();
    const Stopwatch clock;
    const bool has_ended = tile->advance();
    lock.lock();
    --running_;
    step_seconds_ += (clock.seconds() - step_seconds_) / (step_seconds_ == 0 ? 1 : 4);
    if (has_ended) {
      tile->report(failures_);
      idle_.push_back(tile);
      --under_way_;
    } else {
      desk_.add(*tile);
    }
    return true;
  }

  /// Null if the next piece has nothing to run.
  Tile* begin_tile() {
    BatchPiece piece(call_, next_, cutting_.next_length(begun_, call_.count - next_));
    next_ += piece.count;
    if (!piece.is_wanted) return nullptr;
    ++begun_;
    ++under_way_;
    if (call_.tally != nullptr) ++call_.tally->pieces;
    Tile* tile = idle_.back();
    idle_.pop_back();
    tile->begin(std::move(piece));
    return tile;
  }

  /// Those that there are will do, if there is no room for another.
  void add_station(Lock& lock) {
    ++stations_;
    ++running_;
    lock.unlock();
    std::unique_ptr<Station> station;
    try {
      station = make_station_(cutting_.longest);
    } catch (const NoRoom&) {
      station = nullptr;
    }
    lock.lock();
    --running_;
    if (station) {
      idle_.push_back(&tiles_.emplace_back(course_, call_, std::move(station)));
    } else {
      cutting_.stations = stations_;
    }
  }

  bool serve(Lock& lock) {
    std::size_t coming = running_ + answered_.size();
    if (can_begin() && !desk_.is_stocked())
      coming += std::min(free_stations(), pieces_in(call_.count - next_, cutting_.longest));
    const double seconds = step_seconds_ * static_cast<double>(pieces_in(coming, cutting_.threads));
    if (!desk_.take_batch(coming > 0 ? std::optional(seconds) : std::nullopt)) return false;
    if (can_begin()) work_.notify_all();

    lock.unlock();
    desk_.serve_batch();
    lock.lock();
    for (Tile* tile : desk_.end_batch()) {
      answered_.push_back(tile);
      work_.notify_one();
    }
    return true;
  }

  const Course& course_;
  const Call& call_;
  Cutting cutting_;
  StationMaker make_station_;

  std::mutex mutex_;
  std::condition_variable work_;  ///< For the helpers.
  std::condition_variable news_;  ///< For the caller.
  std::list<Tile> tiles_;
  std::vector<Tile*> idle_;
  std::deque<Tile*> answered_;
  Desk desk_;

  std::size_t next_ = 0;   ///< The first instance that no piece has.
  std::size_t begun_ = 0;  ///< Pieces.
  std::size_t under_way_ = 0;
  std::size_t running_ = 0;
  std::size_t stations_ = 1;  ///< Made, or tried.
  double step_seconds_ = 0;   ///< That a thread has lately spent on a tile.
  std::vector<Failure> failures_;
  std::exception_ptr thrown_;
};

}  // namespace

std::vector<Failure> run_in_pieces(const Course& course, const Call& call) {
  if (call.launch_seconds != nullptr) call.launch_seconds->clear();
  return Pipeline(course, call).run();
}

}  // namespace codegraph::detail
