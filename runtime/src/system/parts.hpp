// Long input, cut into parts for several cores.
#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace codegraph::detail {

inline std::size_t count_parts(std::size_t size, std::size_t least_part) {
  const std::size_t cores = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  return std::clamp<std::size_t>(size / least_part, 1, cores);
}

/// Calls `work` with each part's number. Of the parts that throw, the first one's error comes out.
template <class Work>
void run_parts(std::size_t parts, const Work& work) {
  std::vector<std::future<void>> others;
  for (std::size_t part = 1; part < parts; ++part) others.push_back(std::async(work, part));
  work(std::size_t{0});
  for (std::future<void>& other : others) other.get();
}

}  // namespace codegraph::detail
