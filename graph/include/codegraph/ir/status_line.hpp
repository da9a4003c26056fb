#pragma once

#include <chrono>
#include <string_view>

namespace codegraph::detail {

/// A line on the terminal that each message replaces, and that is cleared at the end.
class StatusLine {
 public:
  /// Work that is over within the delay shows nothing.
  explicit StatusLine(std::chrono::milliseconds delay) : due_(Clock::now() + delay) {}
  ~StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;

  /// Does nothing if the last message is too fresh, or if the standard error stream is no terminal.
  void show(std::string_view message);

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point due_;
  bool has_shown_ = false;
};

}  // namespace codegraph::detail
