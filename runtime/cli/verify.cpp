#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include <codegraph/check.hpp>
#include <codegraph/inspect.hpp>

#include "data.hpp"
#include "machine.hpp"
#include "subject.hpp"
#include "terminal.hpp"

namespace codegraph::cli {
namespace {

/// A call, and what it should give.
struct Trial {
  Batch given;
  Batch expected;
  std::vector<std::size_t> failed;
};

/// A program has no graph, so its reference is the interpreter.
Trial make_trial(const Subject& subject, Batch given) {
  const Activity activity("evaluating");
  Batch expected = given;
  const auto* graph = std::get_if<Graph>(&subject.saved());
  std::vector<std::size_t> failed =
      graph != nullptr
          ? evaluate(*graph, expected.count, expected.arrays)
          : run_batch(compile(subject.program(), {.backend = "interpreter"}), expected);
  return {std::move(given), std::move(expected), std::move(failed)};
}

Batch first_instances(const Batch& batch, std::size_t count) {
  Batch first{.count = count};
  for (const DynamicArray& array : batch.arrays) {
    const std::span<std::byte> rows =
        first.arrays.emplace_back(array.type(), std::min(count, array.rows()), array.columns())
            .bytes();
    std::copy_n(array.bytes().begin(), rows.size(), rows.begin());
  }
  return first;
}

/// A batch, what is left of one after its vectors, and a plain call each have code of their own.
std::vector<Trial> make_trials(const Request& request, const Subject& subject) {
  constexpr std::size_t most_instances = 1001;
  const std::size_t count =
      std::min(most_instances, instances_within(20'000'000, 100'000'000, subject.arguments(),
                                                inspect(subject.program()).operations));
  std::vector<Trial> trials;
  trials.push_back(make_trial(subject, make_up_batch(request, subject.arguments(), count)));
  for (const std::size_t fewer : {7, 1}) {
    if (fewer < trials.front().given.count)
      trials.push_back(make_trial(subject, first_instances(trials.front().given, fewer)));
  }
  return trials;
}

/// Returns how well it agrees, or throws how it does not.
std::string judge(const Function& function, std::span<const Trial> trials,
                  std::optional<double> tolerance) {
  double error = 0;
  bool is_exact = true;
  for (const Trial& trial : trials) {
    Batch results = trial.given;
    const std::vector<std::size_t> failed = run_batch(function, results);
    std::vector<std::size_t> disputed;
    std::ranges::set_symmetric_difference(failed, trial.failed, std::back_inserter(disputed));
    if (!disputed.empty())
      throw Error(
          fmt::format("it and the evaluator disagree on whether instance {} passes its guards",
                      disputed.front()));
    const Comparison found = compare(function.arguments(), results.arrays, trial.expected.arrays);
    if (!found && !(found.error <= tolerance)) {
      throw Error(fmt::format("{} of {} elements differ, by up to {:.2g} of the largest: {}",
                              found.differing, found.elements, found.error,
                              found.first_difference));
    }
    error = std::max(error, found.error);
    is_exact = is_exact && found;
  }
  return is_exact ? "every bit agrees" : fmt::format("within {:.2g} of the largest value", error);
}

}  // namespace

void verify_command(const Request& request) {
  const Subject subject(request, Subject::Unsized::choose);
  const std::vector<Trial> trials = make_trials(request, subject);
  const std::size_t count = trials.front().given.count;
  const std::size_t passed = count - trials.front().failed.size();
  if (passed == 0) {
    throw Error(
        fmt::format("'{}': there is nothing to compare, since none of {} passed the guards. "
                    "Give data that takes the traced paths, with --in and --param",
                    request.file, counted(count, "instance")));
  }

  // With none, even the sign of a zero must agree.
  const double allowed =
      request.tolerance.value_or(usual_tolerance(subject.program(), request.math));
  const std::optional<double> tolerance = allowed > 0 ? std::optional(allowed) : std::nullopt;
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> failures;
  for (const BackendStatus& backend : backends_for(request)) {
    rows.push_back({backend.name, "absent", backend.description});
    if (!backend.available) continue;
    try {
      const Activity activity("verifying " + backend.name);
      const Function function =
          compile(subject.program(), {.backend = backend.name, .math = request.math});
      rows.back() = {backend.name, "ok", judge(function, trials, tolerance)};
      if (function.report().backend == "interpreter" && backend.name != "interpreter")
        rows.back().back() += ", but it fell back to the interpreter";
    } catch (const Error& error) {
      rows.back() = {backend.name, "FAILED", error.what()};
      failures.push_back(backend.name);
    }
  }
  std::cout << fmt::format(
      "{}{}; {}\n", counted(count, "instance"),
      passed == count ? "" : fmt::format(", of which {} pass the guards", passed),
      tolerance ? fmt::format("a tolerance of {:g}", allowed) : "no tolerance");
  print_table(rows);
  if (!failures.empty())
    throw Error(fmt::format("'{}' failed on {}", request.file, fmt::join(failures, ", ")));
}

}  // namespace codegraph::cli
