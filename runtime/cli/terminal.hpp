// Results go to the standard output, and all else to the standard error stream.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace codegraph::cli {

/// Prints a line to the standard error stream.
void tell(std::string_view message);

/// Text from a file, in which nothing is a command to the terminal.
std::string harmless(std::string_view text);

/// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view noun);

/// Prints rows in columns that are as wide as they need to be.
void print_table(const std::vector<std::vector<std::string>>& rows, std::string_view indent = "");

void print_json(const nlohmann::ordered_json& value);

/// While it lives, work that takes over half a second shows on a terminal, with its time so far.
class Activity {
 public:
  explicit Activity(std::string what, bool is_shown = true);

  /// Adds how much is done. A log gets a line too, every few seconds.
  void show_progress(std::size_t done, std::size_t all);

 private:
  using Clock = std::chrono::steady_clock;

  void paint_until_stopped(const std::stop_token& stop);
  std::string text() const;

  std::string what_;
  bool is_shown_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_logged_ = start_;
  std::atomic<int> percent_ = -1;
  std::jthread painter_;
};

}  // namespace codegraph::cli
