#include "system/progress_line.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace codegraph::detail {

void ProgressLine::show(std::string activity, double done) {
  done_ = std::clamp(done, done_, 1.0);
  if (handler_) {
    handler_({std::move(activity), done_});
  } else {
    line_.show(fmt::format("{:3.0f}% {:.60}", 100 * done_, activity));
  }
}

}  // namespace codegraph::detail
