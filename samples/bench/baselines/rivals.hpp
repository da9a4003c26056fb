#pragma once

#include <algorithm>
#include <functional>
#include <tuple>
#include <vector>

namespace bench {

/// The hand-written kernels need nvcc. Where this is false, they are declared but not defined.
#ifdef HAS_CUDA_BASELINES
inline constexpr bool has_cuda_baselines = true;
#else
inline constexpr bool has_cuda_baselines = false;
#endif

/// Another way to do a workload, on its two inputs and its result. One for the GPU queues its work
/// on the default stream, and its arrays are on the device.
template <class T>
using RivalOf = std::function<void(const T* a, const T* b, T* c)>;
using Rival = RivalOf<float>;

/// Tunings, of which the fastest counts. There are none of a library that is not installed.
using Rivals = std::vector<Rival>;

/// Gives each of the threads that `limit_threads` allows a range of whole steps.
void share_out(std::size_t count, std::size_t step,
               const std::function<void(std::size_t begin, std::size_t end)>& run);

/// `kernel` takes the arguments, and then a range.
template <auto kernel, std::size_t step, class... Arguments>
void shared_out(Arguments... arguments) {
  const std::size_t count = std::get<std::size_t>(std::tuple(arguments...));
  share_out(count, step,
            [=](std::size_t begin, std::size_t end) { kernel(arguments..., begin, end); });
}

template <class To, class From, class Make>
std::vector<To> map_each(const std::vector<From>& all, const Make& make) {
  std::vector<To> made(all.size());
  std::transform(all.begin(), all.end(), made.begin(), make);
  return made;
}

}  // namespace bench
