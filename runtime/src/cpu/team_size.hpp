#pragma once

#include <algorithm>
#include <utility>

namespace codegraph::detail {

/// OpenMP ends the threads that a team leaves out, and the next larger team must start them again,
/// which takes as long as dozens of short calls. So a thread's team shrinks only once many calls in
/// a row have had use for fewer. Until then the others come along idle.
class TeamSize {
 public:
  static TeamSize& of_this_thread() {
    thread_local TeamSize size;
    return size;
  }

  /// The threads for the next call. One that runs alone makes no team, and so changes none.
  int next(int workers) {
    constexpr int patience = 32;
    if (workers == 1) return 1;
    most_wanted_ = std::max(most_wanted_, workers);
    if (workers >= threads_ || ++calls_ > patience) {
      threads_ = std::exchange(most_wanted_, 0);
      calls_ = 0;
    }
    return threads_;
  }

 private:
  int threads_ = 0;

  // Since the last call that had use for them all.
  int calls_ = 0;
  int most_wanted_ = 0;
};

}  // namespace codegraph::detail
