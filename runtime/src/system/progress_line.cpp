#include "system/progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace codegraph::detail {

ProgressLine::~ProgressLine() {
  if (has_shown_) std::fputs("\r\033[K", stderr);
}

void ProgressLine::show(std::string activity, double done) {
  done_ = std::clamp(done, done_, 1.0);
  if (handler_) {
    handler_({std::move(activity), done_});
    return;
  }
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < std::chrono::milliseconds(200) || isatty(STDERR_FILENO) == 0) return;
  shown_ = now;
  has_shown_ = true;
  std::fputs(fmt::format("\r\033[Kcodegraph: {:3.0f}% {:.60}", 100 * done_, activity).c_str(),
             stderr);
}

}  // namespace codegraph::detail
