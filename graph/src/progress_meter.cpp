#include <codegraph/ir/progress_meter.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string_view>

namespace codegraph::detail {
namespace {

constexpr const char* clear_line = "\r\033[K";

}  // namespace

ProgressMeter::~ProgressMeter() {
  if (last_shown_) std::fputs(clear_line, stderr);
}

void ProgressMeter::enter(Phase phase, std::optional<std::size_t> operations) {
  progress_.phase = phase;
  progress_.operations = operations.value_or(progress_.operations);
  tick();
}

void ProgressMeter::tick() {
  progress_.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (handler_) {
    handler_(progress_);
    return;
  }
  const double due = last_shown_ ? *last_shown_ + 0.1 : 1;
  if (progress_.seconds < due || isatty(STDERR_FILENO) == 0) return;
  constexpr std::array<std::string_view, 4> phases{"recording", "analysing", "staging",
                                                   "building kernels for"};
  const std::string line =
      fmt::format("{}codegraph: {} {:.1f} million operations ({:.0f} s)", clear_line,
                  phases[static_cast<std::size_t>(progress_.phase)],
                  1e-6 * static_cast<double>(progress_.operations), progress_.seconds);
  std::fputs(line.c_str(), stderr);
  last_shown_ = progress_.seconds;
}

}  // namespace codegraph::detail
