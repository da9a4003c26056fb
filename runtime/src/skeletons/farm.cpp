#include <codegraph/farm.hpp>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include <codegraph/backends.hpp>

#include "containers/task_claims.hpp"
#include "system/threads.hpp"

namespace codegraph::detail {

void run_farm(const Options& options, std::size_t tasks,
              const std::function<void(std::size_t)>& run) {
  check_backend_name(options.backend);
  // A task may spend its time waiting for a device, so a few cores still run several.
  constexpr std::size_t fewest_threads = 8;
  const FarmTask outer = FarmTask::current();
  const std::size_t cores =
      outer.cores > 0 ? static_cast<std::size_t>(outer.cores) : available_threads();
  const std::size_t threads =
      options.backend == "serial"
          ? 1
          : std::clamp<std::size_t>(tasks, 1, std::max(cores, fewest_threads));

  static std::atomic<std::uint64_t> runs = 0;
  const std::uint64_t number = ++runs;
  std::mutex mutex;
  std::exception_ptr thrown;
  std::size_t thrower = tasks;
  run_on_threads(threads, tasks, [&](std::size_t task) {
    FarmTask::current() = {number, task,
                           static_cast<int>(std::max<std::size_t>(cores / threads, 1)), &outer,
                           outer.depth + 1};
    try {
      run(task);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (task > thrower) return;
      thrown = std::current_exception();
      thrower = task;
    }
  });
  FarmTask::current() = outer;
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace codegraph::detail
