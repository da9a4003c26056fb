// The subcommands that say where a program should run.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include <codegraph/advise.hpp>
#include <codegraph/tune.hpp>

#include "data.hpp"
#include "subject.hpp"
#include "terminal.hpp"

namespace codegraph::cli {
namespace {

/// So that a minute's work is not lost to a slip in a name.
void check_destination(const std::string& file) {
  if (file.empty()) return;
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
  std::error_code unknown;
  if (std::filesystem::is_directory(file, unknown))
    throw Error(fmt::format("cannot write '{}': it is a directory", file));
  if (!std::filesystem::is_directory(folder, unknown))
    throw Error(
        fmt::format("cannot write '{}': there is no directory '{}'", file, folder.string()));
}

void check_is_not_the_input(const Request& request, const std::string& file) {
  std::error_code is_absent;
  if (std::filesystem::equivalent(request.file, file, is_absent))
    throw WrongCall(fmt::format("'{}' is the input, and would be lost", file));
  check_destination(file);
}

/// A terminal gets the library's own line. A log gets one for each tenth of the way.
MilestoneHandler progress_for_a_log() {
  if (isatty(STDERR_FILENO) != 0) return {};
  return [tenths = 0](const Milestone& milestone) mutable {
    if (milestone.done * 10 < tenths) return;
    tenths = static_cast<int>(milestone.done * 10) + 1;
    tell(fmt::format("{:3.0f}% {}", 100 * milestone.done, milestone.activity));
  };
}

/// A name with no dot or slash is that of a shipped profile, unless there is such a file.
Profile find_profile(const std::string& name) {
  std::error_code unknown;
  if (name.find_first_of("./") != std::string::npos || std::filesystem::exists(name, unknown))
    return Profile::load(name);
  return blame_call([&] { return Profile::shipped(name); });
}

}  // namespace

void tune_command(const Request& request) {
  for (const std::string& file : {request.output, request.picture})
    check_is_not_the_input(request, file);
  if (request.largest != 0 && request.largest < request.smallest)
    throw WrongCall("--largest is less than --smallest");
  if (request.count == 0U) throw WrongCall("--count, the size of the sample, must be at least 1");
  if (std::isnan(request.seconds + request.threshold))
    throw WrongCall("--seconds and --threshold must be numbers");
  if (std::ranges::count(request.backends, "auto") > 0)
    throw WrongCall("--backend: name those to try, or none for all");
  const Subject subject(request, Subject::Unsized::refuse);
  const Function function = compile(subject.program(), {.math = request.math});
  const TuneOptions options{.smallest = request.smallest,
                            .largest = request.largest,
                            .seconds = request.seconds,
                            .threshold = request.threshold,
                            .backends = request.backends,
                            .keep = !request.keeps_nothing,
                            .tolerance = request.tolerance,
                            .seed = request.seed,
                            .on_progress = progress_for_a_log()};
  const auto tune_on_a_sample = [&] {
    const Batch sample =
        make_up_batch(request, subject.arguments(),
                      instances_within(1'000'000, 1'000'000, subject.arguments(), 0));
    return tune(function, options, sample.count, sample.arrays);
  };
  const bool has_sample = !request.inputs.empty() || !request.params.empty();
  const Tuning tuning = has_sample ? tune_on_a_sample() : tune(function, options);
  if (request.as_json) {
    std::cout << tuning.plan.to_json();
    for (const std::string& why : tuning.rejected) tell("rejected: " + why);
    for (const std::string& note : tuning.notes) tell(note);
  } else {
    std::cout << tuning;
  }
  if (!request.output.empty()) tuning.plan.save(request.output);
  if (!request.picture.empty()) draw(tuning, request.picture);
}

void calibrate_command(const Request& request) {
  check_destination(request.output);
  const Profile profile =
      calibrate({request.backends, !request.keeps_nothing, progress_for_a_log()});
  std::cout << profile;
  if (!request.output.empty()) profile.save(request.output);
}

void advise_command(const Request& request) {
  check_is_not_the_input(request, request.picture);
  AdviceOptions options{.math = request.math,
                        .title = std::filesystem::path(request.file).filename().string()};
  if (!request.profile.empty()) options.profile = find_profile(request.profile);
  const Subject subject(request, Subject::Unsized::choose);
  options.count = request.count.value_or(1);
  const Advice advice = [&] {
    const Activity activity("predicting");
    const auto* family = std::get_if<Family>(&subject.saved());
    return family != nullptr ? advise(*family, subject.sizes(), options)
                             : advise(subject.program(), options);
  }();
  if (!request.picture.empty()) advice.save_html(request.picture);
  if (request.as_json) {
    std::cout << advice.to_json();
  } else {
    std::cout << advice;
  }
}

}  // namespace codegraph::cli
