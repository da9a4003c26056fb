#pragma once

#include <mutex>

#include "backend.hpp"

namespace codegraph::detail {

/// The tally of a function's last call. Any thread may use it, and a call that had no pieces and
/// follows another such takes no lock.
class LastTally {
 public:
  /// A call's, which becomes the last when it ends, even by an exception.
  struct Open : Tally {
    explicit Open(LastTally& of_last) : last(of_last) {}
    ~Open() { last.set(*this); }
    Open(const Open&) = delete;
    Open& operator=(const Open&) = delete;

    LastTally& last;
  };

  void set(Tally& tally) {
    const bool is_empty = tally.pieces == 0 && tally.shares.empty();
    if (is_empty && is_empty_.load(std::memory_order_relaxed)) return;
    const std::scoped_lock lock(mutex_);
    is_empty_ = is_empty;
    pieces_ = tally.pieces;
    requests_ = tally.requests;
    batches_ = tally.batches;
    shares_ = std::move(tally.shares);
  }

  void add_to(Report& report) const {
    const std::scoped_lock lock(mutex_);
    report.pieces = pieces_;
    report.shares = shares_;
    report.host_requests = requests_;
    report.host_batches = batches_;
  }

 private:
  mutable std::mutex mutex_;
  std::atomic<bool> is_empty_ = true;
  std::size_t pieces_ = 0;
  std::size_t requests_ = 0;
  std::size_t batches_ = 0;
  std::vector<Share> shares_;
};

}  // namespace codegraph::detail
