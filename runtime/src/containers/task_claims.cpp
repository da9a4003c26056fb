#include "containers/task_claims.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <codegraph/error.hpp>

namespace codegraph::detail {

void TaskClaims::claim(bool writes) {
  const FarmTask& task = FarmTask::current();
  if (task.run == 0) return;
  if (task.run != run_) {
    *this = {};
    run_ = task.run;
    first_ = task.number;
  }
  const std::optional<std::size_t> other = task.number != first_ ? first_ : second_;
  if (other && (writes || is_written_)) {
    throw Error(fmt::format(
        "tasks {} and {} of a farm are not independent: one writes a container that the other uses",
        std::min(*other, task.number), std::max(*other, task.number)));
  }
  if (task.number != first_) second_ = task.number;
  is_written_ = is_written_ || writes;
}

}  // namespace codegraph::detail
