#include "containers/task_claims.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <codegraph/error.hpp>

namespace codegraph::detail {

void TaskClaims::claim(bool writes) {
  for (const FarmTask* task = &FarmTask::current(); task->depth > 0; task = task->outer) {
    by_depth_.resize(std::max(by_depth_.size(), task->depth));
    by_depth_[task->depth - 1].claim(*task, writes);
  }
}

void TaskClaims::InOneFarm::claim(const FarmTask& task, bool writes) {
  if (task.run != run) *this = {task.run, task.number};
  const std::optional<std::size_t> other = task.number != first ? first : second;
  if (other && (writes || is_written)) {
    throw Error(fmt::format(
        "tasks {} and {} of a farm are not independent: one writes a container that the other uses",
        std::min(*other, task.number), std::max(*other, task.number)));
  }
  if (task.number != first) second = task.number;
  is_written = is_written || writes;
}

}  // namespace codegraph::detail
