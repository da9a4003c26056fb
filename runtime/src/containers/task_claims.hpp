#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace codegraph::detail {

/// The task of a farm that a thread is running.
struct FarmTask {
  std::uint64_t run = 0;  ///< A new number for each run of any farm. 0 if there is no task.
  std::size_t number = 0;
  int cores = 0;  ///< Its share of them, or 0 for all.

  static FarmTask& current() {
    static thread_local FarmTask task;
    return task;
  }
};

/// Which tasks of a farm have passed a container to a call.
class TaskClaims {
 public:
  /// Throws `Error` if the current task is then not independent of another.
  void claim(bool writes);

 private:
  std::uint64_t run_ = 0;
  std::size_t first_ = 0;
  std::optional<std::size_t> second_;
  bool is_written_ = false;
};

}  // namespace codegraph::detail
