#include "system/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <future>
#include <mutex>
#include <system_error>

#include <codegraph/ir/errands.hpp>

namespace codegraph::detail {

std::size_t available_threads() {
  cpu_set_t cores;
  const int allowed = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long wanted = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  return static_cast<std::size_t>(wanted > 0 ? wanted : allowed);
}

void run_on_threads(std::size_t threads, std::size_t count,
                    const std::function<void(std::size_t)>& step) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr thrown;
  const auto work = [&] {
    try {
      for (std::size_t at = next++; at < count; at = next++) step(at);
    } catch (...) {
      next = count;
      const std::scoped_lock lock(mutex);
      thrown = std::current_exception();
    }
  };
  {
    const std::vector<std::jthread> helpers =
        start_helpers(std::clamp<std::size_t>(count, 1, threads) - 1, work);
    work();
  }
  if (thrown) std::rethrow_exception(thrown);
}

void run_beside(std::size_t count, std::size_t own, const std::function<void(std::size_t)>& step) {
  Errands errands;
  std::size_t helpers = 0;
  std::vector<std::future<void>> steps(count);
  for (std::size_t at = 0; at < count; ++at) {
    try {
      if (at == own) continue;
      steps[at] = std::async(std::launch::async, [&, at] { errands.help([&] { step(at); }); });
      ++helpers;
    } catch (const std::system_error&) {
      steps[at] = std::async(std::launch::deferred, step, at);
    }
  }
  steps[own] = std::async(std::launch::deferred, step, own);
  steps[own].wait();
  errands.serve(helpers);
  for (const std::future<void>& one : steps) one.wait();
  for (std::future<void>& one : steps) one.get();
}

std::size_t threads_to_copy(std::size_t bytes) {
  constexpr std::size_t bytes_worth_a_thread = std::size_t{2} << 20U;
  return std::clamp<std::size_t>(bytes / bytes_worth_a_thread, 1, available_threads());
}

std::vector<std::jthread> start_helpers(std::size_t count, const std::function<void()>& work) {
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() < count) helpers.emplace_back(work);
  } catch (const std::system_error&) {
    return helpers;
  }
  return helpers;
}

}  // namespace codegraph::detail
