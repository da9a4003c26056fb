#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace codegraph::detail {

/// The task of a farm that a thread is running.
struct FarmTask {
  std::uint64_t run = 0;  ///< A new number for each run of any farm. 0 if there is no task.
  std::size_t number = 0;
  int cores = 0;                    ///< Its share of them, or 0 for all.
  const FarmTask* outer = nullptr;  ///< What the farm's caller is running.
  std::size_t depth = 0;            ///< The farms that it is inside.

  static FarmTask& current() {
    static thread_local FarmTask task;
    return task;
  }
};

/// Which tasks have passed a container to a call.
class TaskClaims {
 public:
  /// Throws `Error` if the current task, or one that it is inside, is then not independent of
  /// another.
  void claim(bool writes);

 private:
  struct InOneFarm {
    void claim(const FarmTask& task, bool writes);

    std::uint64_t run = 0;
    std::size_t first = 0;
    std::optional<std::size_t> second;
    bool is_written = false;
  };

  std::vector<InOneFarm> by_depth_;
};

}  // namespace codegraph::detail
