#pragma once

#include <algorithm>
#include <mutex>
#include <numeric>

#include "support/support.hpp"

namespace test {

/// 0, 1, 2 and so on.
template <class T = double>
std::vector<T> counting(std::size_t size) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), T());
  return values;
}

/// What host functions have been asked. Any thread may add to it.
class RequestLog {
 public:
  void add(double request) {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
  }

  /// Empties it.
  std::vector<double> take() { return std::exchange(requests_, {}); }

  std::vector<double> take_sorted() {
    std::ranges::sort(requests_);
    return take();
  }

 private:
  std::mutex mutex_;
  std::vector<double> requests_;
};

/// Checks that a function gives a batch what its body does on plain numbers, and asks the host the
/// same things as often.
template <class Body>
void check_requests(const cg::Function& f, const Body& body, RequestLog& log,
                    const std::vector<double>& x) {
  const std::size_t inputs = f.arguments()[0].size;
  log.take();
  const std::vector<double> expected = run_plainly(body, x, inputs, f.arguments()[1].size);
  const std::vector<double> asked = log.take_sorted();
  std::vector<double> y(expected.size());
  f.batch(x.size() / inputs, x, y);
  check_same(y, expected);
  check_same(log.take_sorted(), asked);
}

}  // namespace test
