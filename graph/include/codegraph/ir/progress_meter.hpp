#pragma once

#include <chrono>
#include <optional>

#include <codegraph/ir/status_line.hpp>
#include <codegraph/progress.hpp>

namespace codegraph::detail {

/// Tells a handler of progress, or else a terminal.
class ProgressMeter {
 public:
  explicit ProgressMeter(const ProgressHandler& handler) : handler_(handler) {}

  void enter(Phase phase, std::optional<std::size_t> operations = std::nullopt);

  /// Says that the present phase goes on.
  void tick();

 private:
  const ProgressHandler& handler_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress progress_;
  StatusLine line_{std::chrono::seconds(1)};
};

}  // namespace codegraph::detail
