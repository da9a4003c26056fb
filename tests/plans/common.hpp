#pragma once

#include <sstream>

#include "files/folder.hpp"

namespace test {

inline constexpr std::size_t unbounded = cg::Plan::unbounded;

inline cg::Plan always(const std::string& backend, const cg::LaunchOptions& launch = {}) {
  return cg::Plan().add(1, unbounded, backend, launch);
}

template <class Value>
std::string printed(const Value& value) {
  return (std::ostringstream() << value).str();
}

/// A folder that is also the cache, so that nothing is kept from another test.
struct OwnCache : Folder {
  Variable cache{"XDG_CACHE_HOME", path()};
};

/// Many operations on one number, with the same bits on every back end.
inline constexpr auto churn = [](auto x) {
  for (int step = 0; step < 200; ++step) x = 3.7F * x * (1 - x);
  return x;
};

inline cg::Function churner(const cg::Options& options = {}) {
  const std::array<float, 1> one{0.5F};
  return cg::compile(
      cg::trace([](auto x, auto y) { y[0] = churn(x[0]); }, cg::in("x", one), cg::out("y", one)),
      options);
}

/// Runs a batch of that, checks it, and returns the report.
inline cg::Report churn_batch(const cg::Function& function, std::size_t count) {
  const std::vector<float> x = random_values<float>(count, 0.1, 0.9);
  std::vector<float> y(count);
  function.batch(count, x, y);
  for (std::size_t at = 0; at < count; at += count / 100 + 1) CHECK(y[at] == churn(x[at]));
  CHECK(y.back() == churn(x.back()));
  return function.report();
}

}  // namespace test
