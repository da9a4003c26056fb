#pragma once

#include <codegraph/ir/status_line.hpp>
#include <codegraph/profile.hpp>

namespace codegraph::detail {

/// Tells a handler how far some work has come or, if there is none, a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(MilestoneHandler handler) : handler_(std::move(handler)) {}

  /// It never goes back.
  void show(std::string activity, double done);

 private:
  MilestoneHandler handler_;
  double done_ = 0;
  StatusLine line_{std::chrono::milliseconds(200)};
};

}  // namespace codegraph::detail
