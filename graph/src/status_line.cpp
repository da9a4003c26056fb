#include <codegraph/ir/status_line.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace codegraph::detail {
namespace {

constexpr const char* clear_line = "\r\033[K";

}  // namespace

StatusLine::~StatusLine() {
  if (has_shown_) std::fputs(clear_line, stderr);
}

void StatusLine::show(std::string_view message) {
  const Clock::time_point now = Clock::now();
  if (now < due_ || isatty(STDERR_FILENO) == 0) return;
  due_ = now + std::chrono::milliseconds(100);
  has_shown_ = true;
  std::fputs(fmt::format("{}codegraph: {}", clear_line, message).c_str(), stderr);
}

}  // namespace codegraph::detail
