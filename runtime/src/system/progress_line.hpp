#pragma once

#include <chrono>

#include <codegraph/profile.hpp>

namespace codegraph::detail {

/// Tells a handler how far some work has come or, if there is none, a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(MilestoneHandler handler) : handler_(std::move(handler)) {}
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// It never goes back.
  void show(std::string activity, double done);

 private:
  MilestoneHandler handler_;
  double done_ = 0;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
  bool has_shown_ = false;
};

}  // namespace codegraph::detail
