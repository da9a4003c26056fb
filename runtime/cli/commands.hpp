// The subcommands. Each prints its results, and throws if it fails.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <codegraph/error.hpp>
#include <codegraph/tune.hpp>

namespace codegraph::cli {

/// What the command line says. Each subcommand has some of these.
struct Request {
  std::string file;
  std::string output;

  /// Each is NAME=VALUE.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> params;
  std::vector<std::string> sizes;

  std::vector<std::string> backends;
  Math math = Math::exact;
  std::optional<std::size_t> count;
  std::uint64_t seed = 1;
  std::optional<double> tolerance;
  char decimal = 0;

  std::string target;
  std::string name;

  std::string plan;
  std::string profile;
  std::string picture;  ///< A plot, or a page.
  std::size_t smallest = TuneOptions().smallest;
  std::size_t largest = TuneOptions().largest;
  double seconds = TuneOptions().seconds;
  double threshold = TuneOptions().threshold;

  std::size_t buffer_bytes = std::size_t{128} << 20U;
  std::optional<std::size_t> device_bytes;
  bool is_alone = false;
  bool keeps_nothing = false;
  bool clears_all = false;
  bool only_checks = false;
  bool as_json = false;
  bool reports = false;
};

/// The fault is in the command line, whatever the data.
class WrongCall : public Error {
 public:
  using Error::Error;
};

void inspect_command(const Request& request);
void draw_command(const Request& request);
void convert_command(const Request& request);
void run_command(const Request& request);
void verify_command(const Request& request);
void bench_command(const Request& request);
void tune_command(const Request& request);
void calibrate_command(const Request& request);
void advise_command(const Request& request);
void emit_command(const Request& request);
void devices_command(const Request& request);
void cache_info_command(const Request& request);
void cache_clear_command(const Request& request);

/// Runs an action whose every `Error` is one of the command line.
template <class Action>
auto blame_call(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw WrongCall(error.what());
  }
}

}  // namespace codegraph::cli
