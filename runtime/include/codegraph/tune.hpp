// Finding a plan by measurement.
#pragma once

#include <concepts>
#include <optional>

#include <codegraph/function.hpp>
#include <codegraph/plan.hpp>
#include <codegraph/profile.hpp>

namespace codegraph {

/// New members are only ever added at the end.
struct TuneOptions {
  std::size_t smallest = 1;

  /// With 0, sizes grow until the arrays take 256 MiB, or a call a tenth of a second.
  std::size_t largest = 0;

  /// The budget. It may be overrun by one compilation or one call, which cannot be cut short.
  double seconds = 45;

  /// Neighbouring entries become one if that slows no size by more than this share.
  double threshold = 0.02;

  /// By default, all that are here but the interpreter.
  std::vector<std::string> backends;

  /// Whether `auto` follows the result in later functions and skeletons of the same program, in
  /// this process and in others.
  bool keep = true;

  /// How far a result may be from the reference, as a share of the array's largest value. By
  /// default 0, but 1e-9 (1e-3 with float32) for `Math::fast` or a function such as `sin`.
  std::optional<double> tolerance;

  std::uint64_t seed = 1;
  MilestoneHandler on_progress;
};

/// What a tuning found.
struct Tuning {
  /// The best time of a back end at one size.
  struct Timing {
    std::size_t size = 0;
    Data data = Data::on_host;
    std::string backend;  ///< Or `plan`, for the entry that the plan has there.
    double seconds = 0;
  };

  Plan plan;  ///< The first of `plans`.
  std::vector<Plan>
      plans;  ///< One for each function or skeleton, in the order of their first calls.
  std::vector<Timing> timings;
  std::vector<std::string> rejected;  ///< The candidates whose results were wrong, and how.
  std::vector<std::string> notes;
  std::size_t candidates = 0;
  double seconds = 0;
};

/// Prints the plans, and what held the search back. The text is for people, and may change.
std::ostream& operator<<(std::ostream& stream, const Tuning& tuning);

/// Writes an SVG plot, whole or not at all: time against size for each back end, with the plan on
/// top.
void draw(const Tuning& tuning, const std::filesystem::path& path);

namespace detail {
Tuning tune(const Function& function, const TuneOptions& options, std::size_t count,
            std::span<Passed> sample);
Tuning tune(const std::function<std::function<void()>(std::size_t)>& prepare,
            const TuneOptions& options);
}  // namespace detail

/// Times batches of random data, on the host and on a GPU, and sets the function's plan.
Tuning tune(const Function& function, const TuneOptions& options = {});

/// The same on copies of a sample, which is given as for `batch` and repeated to each size. A
/// function that branches needs one. Nothing is written to it.
template <detail::Passable... Arguments>
  requires(sizeof...(Arguments) > 0)
Tuning tune(const Function& function, const TuneOptions& options, std::size_t count,
            const Arguments&... sample) {
  std::array<detail::Passed, sizeof...(sample)> passed{detail::pass(sample)...};
  return detail::tune(function, options, count, passed);
}

/// The same where the types are known only at run time.
Tuning tune(const Function& function, const TuneOptions& options, std::size_t count,
            std::span<const DynamicArray> sample);

/// Tunes a skeleton, or a sequence of calls as a whole. `prepare(size)` makes data of its own, and
/// returns a callable that makes the calls on this thread. That is run many times over, and timed
/// with all its transfers. Every function and skeleton that it calls gets a plan.
template <std::invocable<std::size_t> Prepare>
  requires std::invocable<std::invoke_result_t<Prepare&, std::size_t>&>
Tuning tune(Prepare prepare, const TuneOptions& options = {}) {
  return detail::tune(
      [&](std::size_t size) -> std::function<void()> {
        return [calls = std::make_shared<decltype(prepare(size))>(prepare(size))] { (*calls)(); };
      },
      options);
}

}  // namespace codegraph
