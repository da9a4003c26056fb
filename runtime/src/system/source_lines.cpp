#include "system/source_lines.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <sstream>

#include "system/subprocess.hpp"

namespace codegraph::detail {
namespace {

struct Frame {
  std::string function;
  std::string line;

  bool has_line() const {
    return !line.starts_with("??") && !line.ends_with(":?") && !line.ends_with(":0");
  }
  bool is_ours() const { return line.find("/include/codegraph/") != std::string::npos; }
  bool is_standard_library() const { return line.find("/include/c++/") != std::string::npos; }
};

/// The functions inlined at an address, innermost first.
std::vector<Frame> frames_at(const GuardSite& site) {
  const std::optional<std::string> tool = find_program("addr2line");
  if (!tool || site.module.empty()) return {};
  const Finished result = run_program({*tool, "--functions", "--demangle", "--inlines",
                                       "--exe=" + site.module, fmt::format("{:#x}", site.address)});
  std::vector<Frame> frames;
  std::istringstream lines(result.succeeded ? result.output : "");
  for (Frame frame; std::getline(lines, frame.function);) {
    if (frame.function.starts_with(*tool + ":") || !std::getline(lines, frame.line)) continue;
    frame.line = frame.line.substr(0, frame.line.find(" (discriminator"));
    frames.push_back(frame);
  }
  return frames;
}

std::string look_up(const GuardSite& site) {
  const std::vector<Frame> frames = frames_at(site);
  for (const bool allows_library : {false, true}) {
    for (const Frame& frame : frames) {
      if (frame.has_line() && !frame.is_ours() &&
          (allows_library || !frame.is_standard_library())) {
        return frame.line;
      }
    }
  }
  constexpr std::size_t longest_name = 120;
  const bool has_name = !frames.empty() && frames.back().function != "??";
  return fmt::format(
      "{}+{:#x} ({}build with -g for the line)", site.module, site.address,
      has_name ? fmt::format("in {:.{}}; ", frames.back().function, longest_name) : "");
}

}  // namespace

std::string source_line(const GuardSite& site) {
  struct Known {
    std::mutex mutex;
    std::map<std::pair<std::string, std::uintptr_t>, std::string> lines;
  };
  static auto* const known = new Known;  // Never destroyed: a global may fail a guard at exit.
  const std::scoped_lock lock(known->mutex);
  std::string& line = known->lines[{site.module, site.address}];
  if (line.empty()) line = look_up(site);
  return line;
}

}  // namespace codegraph::detail
