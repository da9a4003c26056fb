#pragma once

#include <chrono>
#include <optional>

#include <codegraph/progress.hpp>

namespace codegraph::detail {

/// Tells a handler of progress, or else a terminal, whose line it clears at the end.
class ProgressMeter {
 public:
  explicit ProgressMeter(const ProgressHandler& handler) : handler_(handler) {}
  ~ProgressMeter();
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;

  void enter(Phase phase, std::optional<std::size_t> operations = std::nullopt);

  /// Says that the present phase goes on.
  void tick();

 private:
  const ProgressHandler& handler_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress progress_;
  std::optional<double> last_shown_;
};

}  // namespace codegraph::detail
