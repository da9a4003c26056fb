#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <iostream>

#include <nlohmann/json.hpp>

namespace codegraph::cli {
namespace {

std::string_view line_eraser() { return isatty(STDERR_FILENO) != 0 ? "\r\033[K" : ""; }

}  // namespace

void tell(std::string_view message) {
  std::cerr << fmt::format("{}codegraph: {}\n", line_eraser(), harmless(message));
}

std::string harmless(std::string_view text) {
  std::string kept(text);
  std::ranges::replace_if(
      kept, [](unsigned char c) { return (c < ' ' && c != '\n') || c == '\177'; }, '?');
  return kept;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void print_table(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at + 1 < row.size(); ++at)
      widths[at] = std::max(widths[at], row[at].size());
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line(indent);
    for (std::size_t at = 0; at < row.size(); ++at)
      line += fmt::format("{:{}}", row[at], widths[at] + 2);
    line.erase(line.find_last_not_of(' ') + 1);
    std::cout << harmless(line) << '\n';
  }
}

void print_json(const nlohmann::ordered_json& value) {
  std::cout << value.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) << '\n';
}

Activity::Activity(std::string what, bool is_shown) : what_(std::move(what)), is_shown_(is_shown) {
  if (is_shown && isatty(STDERR_FILENO) != 0)
    painter_ = std::jthread([this](const std::stop_token& stop) { paint_until_stopped(stop); });
}

void Activity::show_progress(std::size_t done, std::size_t all) {
  percent_ = static_cast<int>(100 * static_cast<double>(done) / static_cast<double>(all));
  if (!is_shown_ || painter_.joinable() || Clock::now() - last_logged_ < std::chrono::seconds(2))
    return;
  last_logged_ = Clock::now();
  tell(text());
}

std::string Activity::text() const {
  const int percent = percent_;
  return fmt::format("{}{} ({} s)", what_, percent < 0 ? "" : fmt::format(": {}%", percent),
                     (Clock::now() - start_) / std::chrono::seconds(1));
}

void Activity::paint_until_stopped(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, 500ms, [&] { return stop.stop_requested(); }))
    std::cerr << fmt::format("{}codegraph: {}", line_eraser(), text());
  if (Clock::now() - start_ >= 500ms) std::cerr << line_eraser();
}

}  // namespace codegraph::cli
