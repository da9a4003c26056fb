#include <fmt/format.h>

#include <iostream>

#include <codegraph/guard_error.hpp>

#include "data.hpp"
#include "subject.hpp"
#include "terminal.hpp"

namespace codegraph::cli {
namespace {

/// Where the results go, by their arguments' places.
struct Destinations {
  std::vector<std::pair<std::size_t, std::filesystem::path>> files;
  std::vector<std::size_t> printed;
};

Destinations list_destinations(const Request& request, std::span<const Argument> arguments) {
  Destinations found;
  for (std::size_t at = 0; request.outputs.empty() && at < arguments.size(); ++at) {
    if (arguments[at].is_written()) found.printed.push_back(at);
  }
  for (const std::string& setting : request.outputs) {
    const auto [at, file] = find_argument("--out", setting, arguments);
    if (!arguments[at].is_written())
      throw WrongCall(fmt::format("--out: '{}' is not an output", arguments[at].name));
    if (file == "-" || file == "/dev/stdout") {
      found.printed.push_back(at);
      continue;
    }
    if (file == "/dev/null") continue;
    try {
      check_array_path(std::filesystem::path(file).filename());
    } catch (const Error& error) {
      throw WrongCall(fmt::format("--out: {}", error.what()));
    }
    check_array_path(file);
    const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
    for (const auto& earlier : found.files) {
      if (std::filesystem::absolute(earlier.second).lexically_normal() == path)
        throw WrongCall(fmt::format("--out: two outputs would go to '{}'", file));
    }
    found.files.emplace_back(at, file);
  }
  return found;
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void print_results(std::span<const std::size_t> printed, std::span<const Argument> arguments,
                   const Batch& batch, bool has_header) {
  std::vector<std::reference_wrapper<const DynamicArray>> arrays;
  std::vector<std::string> names;
  for (const std::size_t at : printed) {
    arrays.emplace_back(batch.arrays[at]);
    const std::string name = harmless(arguments[at].name);
    for (std::size_t element = 0; has_header && element < arguments[at].size; ++element)
      names.push_back(
          csv_field(arguments[at].size == 1 ? name : fmt::format("{}[{}]", name, element)));
  }
  if (!names.empty()) std::cout << fmt::format("{}\n", fmt::join(names, ","));
  print_csv(std::cout, arrays);
}

void compile_and_run(const Request& request, const Program& program, Batch& batch) {
  const std::string backend = request.backends.empty() ? "auto" : request.backends.front();
  std::optional<Activity> activity(std::in_place, "compiling");
  const Function function = compile(program, {.backend = backend, .math = request.math});
  if (!request.plan.empty()) function.set_plan(Plan::load(request.plan));
  activity.emplace(fmt::format("running {}", counted(batch.count, "instance")));
  try {
    function.apply(batch.count, batch.arrays);
  } catch (const GuardError& error) {
    throw Error(fmt::format("'{}': {}\nNo output was written.", request.file, error.what()));
  }
  activity.reset();

  const Report report = function.report();
  if (request.reports) {
    std::cerr << report;
  } else if (report.backend == "interpreter" && backend != "interpreter") {
    tell(fmt::format("ran on the interpreter: {}", fmt::join(report.notes, "; ")));
  }
}

}  // namespace

void run_command(const Request& request) {
  const Subject subject(request, Subject::Unsized::refuse);
  const Destinations destinations = list_destinations(request, subject.arguments());
  Batch batch = load_batch(request, subject.arguments());
  compile_and_run(request, subject.program(), batch);

  std::vector<ArrayFile> files;
  files.reserve(destinations.files.size());
  for (const auto& [at, path] : destinations.files) files.push_back({path, batch.arrays[at]});
  {
    const Activity activity("writing results");
    save_arrays(files);
  }
  print_results(destinations.printed, subject.arguments(), batch, request.outputs.empty());
}

}  // namespace codegraph::cli
