#pragma once

#include <cstddef>
#include <map>
#include <mutex>

namespace codegraph::detail {

/// How long a host function has taken over batches of each size. Any thread may use it.
class Pace {
 public:
  struct Estimate {
    /// The seconds of a batch, however short. If only one size has been seen, that is all its time.
    double latency = 0;

    /// Past so many requests the latency is a small part, and tiles would wait in vain.
    std::size_t ample = 0;

    /// The seconds of work in a request, on whichever threads. Negative if it is not known.
    double work = -1;

    /// The seconds that it takes to join a request to other tiles', and to part its answer.
    double joining = 0;

    bool is_known() const { return work >= 0; }
  };

  Estimate estimate() const;

  /// `work` is the sum of the seconds of all the threads that shared the batch.
  void note(std::size_t requests, double seconds, double work);

  void note_joining(std::size_t requests, double seconds);

 private:
  struct Sample {
    double requests;
    double seconds;
  };

  mutable std::mutex mutex_;
  std::map<std::size_t, Sample> samples_;  ///< By octave.
  double work_ = -1;
  double joining_ = 0;
};

}  // namespace codegraph::detail
