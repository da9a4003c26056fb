#include "system/source_lines.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "system/subprocess.hpp"

namespace codegraph::detail {
namespace {

struct Frame {
  std::string function;
  std::string line;

  bool has_line() const {
    return !line.starts_with("??") && !line.ends_with(":?") && !line.ends_with(":0");
  }
  bool is_in(std::string_view directory) const { return line.find(directory) != std::string::npos; }

  bool is_ours() const {
    if (has_line()) return is_in("/include/codegraph/");
    return function.starts_with("codegraph::") && function.find('(') < function.find(' ');
  }

  bool is_library() const {
    return is_in("/include/c++/") || is_in("/usr/include/") || is_in("/usr/local/include/");
  }
};

/// The functions inlined at each address, innermost first.
using Frames = std::map<CodeAddress, std::vector<Frame>>;

void read_frames(const std::string& tool, const std::string& module,
                 const std::set<std::uintptr_t>& offsets, Frames& known) {
  std::vector<std::string> command{tool,         "--addresses", "--functions",
                                   "--demangle", "--inlines",   "--exe=" + module};
  for (const std::uintptr_t offset : offsets) command.push_back(fmt::format("{:#x}", offset));
  const Finished result = run_program(command);
  std::istringstream lines(result.succeeded ? result.output : "");
  auto offset = offsets.begin();
  std::vector<Frame>* frames = nullptr;
  for (Frame frame; std::getline(lines, frame.function);) {
    if (frame.function.starts_with("0x") && offset != offsets.end()) {
      frames = &known[{module, *offset++}];
    } else if (frames != nullptr && !frame.function.starts_with(tool + ":") &&
               std::getline(lines, frame.line)) {
      frame.line = frame.line.substr(0, frame.line.find(" (discriminator"));
      frames->push_back(frame);
    }
  }
}

/// Reading a program's debug information is most of the cost, so all is asked at once. Callers in
/// other modules are not asked about: they are the C library's, or this one's.
void look_up(std::span<const GuardSite> sites, Frames& known) {
  std::map<std::string, std::set<std::uintptr_t>> wanted;
  for (const GuardSite& site : sites) {
    for (const CodeAddress& call : site.calls) {
      if (known.try_emplace(call).second && !call.module.empty() &&
          call.module == site.calls.front().module) {
        wanted[call.module].insert(call.offset);
      }
    }
  }
  if (wanted.empty()) return;
  // That of binutils loses some of the functions that clang++ has inlined.
  std::optional<std::string> tool = find_program("llvm-addr2line");
  if (!tool) tool = find_program("addr2line");
  if (!tool) return;
  for (const auto& [module, offsets] : wanted) read_frames(*tool, module, offsets, known);
}

std::string describe_site(const GuardSite& site, const Frames& known) {
  if (site.calls.empty()) return site.location;
  std::vector<Frame> frames;
  for (const CodeAddress& call : site.calls) {
    std::ranges::remove_copy_if(known.at(call), std::back_inserter(frames), &Frame::is_ours);
  }
  if (!frames.empty() && frames.front().has_line()) {
    const auto user =
        std::ranges::find_if(frames, [](const Frame& frame) { return !frame.is_library(); });
    if (user == frames.begin() || user == frames.end() || !user->has_line())
      return frames.front().line;
    return fmt::format("{} (in {})", user->line, frames.front().line);
  }
  constexpr std::size_t longest_name = 120;
  const bool has_name = !frames.empty() && frames.front().function != "??";
  return fmt::format(
      "{}+{:#x} ({}build with -g for the line)", site.calls.front().module,
      site.calls.front().offset,
      has_name ? fmt::format("in {:.{}}; ", frames.front().function, longest_name) : "");
}

}  // namespace

std::vector<std::string> source_lines(std::span<const GuardSite> sites) {
  struct Known {
    std::mutex mutex;
    Frames frames;
  };
  static auto* const known = new Known;  // Never destroyed: a global may fail a guard at exit.
  const std::scoped_lock lock(known->mutex);
  look_up(sites, known->frames);
  std::vector<std::string> lines;
  for (const GuardSite& site : sites) lines.push_back(describe_site(site, known->frames));
  return lines;
}

}  // namespace codegraph::detail
