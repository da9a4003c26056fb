#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace codegraph::detail {

/// Runs from when it is made.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The seconds that `work` takes by the host's clock.
template <class Work>
double time_on_host(const Work& work) {
  const Stopwatch clock;
  work();
  return clock.seconds();
}

/// The lower one, if there are two in the middle.
inline double median_of(std::vector<double> samples) {
  const auto middle = samples.begin() + (std::ssize(samples) - 1) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

/// The median time of `work` once it is warm, from at least `fewest` samples and as many more as
/// fit in `seconds`. Work that is too short for the clock is timed many runs at a time.
template <class Work>
double time_typically(const Work& work, std::size_t fewest, double seconds) {
  constexpr double shortest_sample = 2e-5;
  std::size_t runs = 1;
  const auto sample = [&] {
    return time_on_host([&] {
      for (std::size_t run = 0; run < runs; ++run) work();
    });
  };
  work();
  double first = sample();
  for (; first < shortest_sample; first = sample()) runs *= 2;
  std::vector<double> samples{first};
  for (const Stopwatch clock; samples.size() < fewest || first + clock.seconds() < seconds;)
    samples.push_back(sample());
  return median_of(std::move(samples)) / static_cast<double>(runs);
}

}  // namespace codegraph::detail
