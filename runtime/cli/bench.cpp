#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <numeric>

#include "data.hpp"
#include "machine.hpp"
#include "subject.hpp"
#include "terminal.hpp"

#include <codegraph/inspect.hpp>

namespace codegraph::cli {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string spell_seconds(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.1f} us", 1e6 * seconds);
  return seconds < 1 ? fmt::format("{:.2f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

class Timer {
 public:
  Timer(const Program& program, Batch batch)
      : program_(program), given_(batch), batch_(std::move(batch)) {}

  /// The cells of a back end's row.
  std::vector<std::string> measure(Options options) {
    const Clock::time_point start = Clock::now();
    const Function function = compile(program_, options);
    time_call(function);
    const double first = seconds_since(start);
    const double call = median([&] { return time_call(function); });

    const Report report = function.report();
    std::string kernels = "-";
    if (report.backend != "interpreter") {
      options.profile = true;
      const Function profiled = compile(program_, options);
      time_call(profiled);
      if (!profiled.report().launch_seconds.empty())
        kernels = spell_seconds(median([&] {
          time_call(profiled);
          const std::vector<double> seconds = profiled.report().launch_seconds;
          return std::accumulate(seconds.begin(), seconds.end(), 0.0);
        }));
    }
    const bool fell_back = report.backend == "interpreter" && options.backend != "interpreter";
    return {options.backend,
            spell_seconds(first),
            spell_seconds(call),
            kernels,
            fmt::format("{:.3g}", static_cast<double>(batch_.count) / call),
            fell_back ? "fell back to the interpreter" : report.device};
  }

  /// Of the last call.
  std::size_t failures() const { return failures_; }

 private:
  double time_call(const Function& function) {
    for (std::size_t at = 0; at < given_.arrays.size(); ++at) {
      if (program_.arguments()[at].role == Role::inout)
        std::ranges::copy(given_.arrays[at].bytes(), batch_.arrays[at].bytes().begin());
    }
    const Clock::time_point start = Clock::now();
    failures_ = run_batch(function, batch_).size();
    return seconds_since(start);
  }

  /// Of as many samples as a third of a second has room for.
  template <class Sample>
  static double median(Sample sample) {
    const Clock::time_point start = Clock::now();
    std::vector<double> samples{sample()};
    while (seconds_since(start) < 0.3) samples.push_back(sample());
    std::ranges::sort(samples);
    return samples[samples.size() / 2];
  }

  const Program& program_;
  Batch given_;
  Batch batch_;
  std::size_t failures_ = 0;
};

}  // namespace

void bench_command(const Request& request) {
  const Subject subject(request, Subject::Unsized::choose);
  const std::size_t operations = inspect(subject.program()).operations;
  Batch batch =
      make_up_batch(request, subject.arguments(),
                    instances_within(20'000'000, 64'000'000, subject.arguments(), operations));
  const std::size_t count = batch.count;
  const bool is_long = static_cast<double>(operations) * static_cast<double>(count) > 2e8;
  Timer timer(subject.program(), std::move(batch));

  std::vector<std::vector<std::string>> rows{
      {"back end", "first call", "call", "kernels", "instances/s", "device"}};
  std::vector<std::string> failures;
  for (const BackendStatus& backend : backends_for(request)) {
    if (!backend.available) {
      rows.push_back({backend.name, "absent: " + backend.description});
    } else if (backend.name == "interpreter" && is_long && request.backends.empty()) {
      rows.push_back({backend.name, "skipped, since it would take long: name it with --backend"});
    } else {
      try {
        const Activity activity("timing " + backend.name);
        rows.push_back(timer.measure({.backend = backend.name, .math = request.math}));
      } catch (const Error& error) {
        rows.push_back({backend.name, std::string("FAILED: ") + error.what()});
        failures.push_back(backend.name);
      }
    }
  }
  std::cout << fmt::format("{} of {}, with arrays on the host\n", counted(count, "instance"),
                           counted(operations, "operation"));
  print_table(rows);
  if (timer.failures() > 0)
    tell(fmt::format("{} failed a guard, which the times include: give other data with --in",
                     counted(timer.failures(), "instance")));
  if (!failures.empty())
    throw Error(fmt::format("'{}' failed on {}", request.file, fmt::join(failures, ", ")));
}

}  // namespace codegraph::cli
