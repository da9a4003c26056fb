// The subcommands that make files of a file.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include <codegraph/emit.hpp>
#include <codegraph/inspect.hpp>

#include "subject.hpp"
#include "terminal.hpp"

namespace codegraph::cli {
namespace {

/// A slip of the hand should not put a picture in a graph's place.
void expect_extension(const std::string& path, std::initializer_list<std::string_view> allowed) {
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (std::ranges::count(allowed, extension) == 0)
    throw WrongCall(fmt::format("'{}' must end in {}", path, fmt::join(allowed, " or ")));
}

}  // namespace

void draw_command(const Request& request) {
  expect_extension(request.output, {".svg"});
  const Subject subject(request, Subject::Unsized::choose);
  if (const auto* graph = std::get_if<Graph>(&subject.saved())) {
    draw(*graph, request.output);
  } else {
    draw(subject.program(), request.output);
  }
}

void convert_command(const Request& request) {
  expect_extension(request.output, {".cgraph", ".dot", ".gv", ".graphml", ".xml"});
  const Subject subject(request, Subject::Unsized::keep);
  const Activity activity("saving");
  std::visit([&](const auto& contents) { save(contents, request.output); }, subject.sized());
}

void emit_command(const Request& request) {
  const EmitOptions options{.target = request.target, .name = request.name, .math = request.math};
  blame_call([&] { check(options); });
  const Subject subject(request, Subject::Unsized::keep);
  const Saved sized = subject.sized();
  const auto* family = std::get_if<Family>(&sized);
  const Sources sources =
      family != nullptr ? emit(*family, options) : emit(subject.program(), options);
  if (!request.only_checks) {
    sources.write(request.output);
  } else if (const std::vector<std::string> stale = sources.stale_in(request.output);
             !stale.empty()) {
    throw Error(fmt::format(
        "in '{}', {} {} missing or out of date for '{}': emit again without --check",
        request.output, fmt::join(stale, " and "), stale.size() == 1 ? "is" : "are", request.file));
  }
}

}  // namespace codegraph::cli
