#pragma once

#include <chrono>

namespace codegraph::detail {

/// The seconds that `work` takes by the host's clock.
template <class Work>
double time_on_host(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace codegraph::detail
