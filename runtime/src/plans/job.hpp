// A call of a function or of a skeleton, as whoever decides where it runs sees it.
#pragma once

#include "containers/residence.hpp"
#include "model/forecast.hpp"

namespace codegraph::detail {

/// Who made a choice.
enum class Chooser : std::uint8_t { options, plan, kept_plan, model, guess, tuner };

/// Where and how to run a call.
struct Choice {
  Backend* backend = nullptr;  ///< It lasts as long as the router, or else as the call's views.
  LaunchOptions launch;
  Chooser chooser = Chooser::options;

  bool is_users() const { return chooser == Chooser::options || chooser == Chooser::plan; }
};

/// Says that a back end could not compile a call, or had no room for it, and that nothing has been
/// written. So another may be tried.
class Declined : public Error {
 public:
  explicit Declined(const Error& cause)
      : Error(cause.what()), is_for_room(dynamic_cast<const NoRoom*>(&cause) != nullptr) {}

  bool is_for_room;
};

/// Runs a step before which nothing has been written. Its errors of one kind become `Declined`.
template <class Cause = Error, class Step>
decltype(auto) or_decline(Step step) {
  try {
    return step();
  } catch (const InternalError&) {
    throw;
  } catch (const Cause& error) {
    throw Declined(error);
  }
}

class Routes;

/// What is known of one program, for choosing where it runs.
struct PlannedProgram {
  /// `first` is the program that it began as, before it learned any paths.
  PlannedProgram(Program program, Program first, const Options& options)
      : forecast(std::move(program), settings_of(options)), original(std::move(first)) {}

  Forecast forecast;
  Program original;  ///< By which its kept plans are found.

  /// Those plans, for calls with no containers and with some. Null until they are looked for.
  mutable std::array<std::atomic<const Routes*>, 2> kept{};
};

class Job {
 public:
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// Only `auto` and the tuner ask, since a skeleton must be traced for it.
  virtual const PlannedProgram& program() = 0;

  /// Answers the call, or throws `Declined`. It may be asked again, and then runs again.
  virtual void run(const Choice& choice) = 0;

  std::size_t size = 1;  ///< By which a plan goes.
  CallSize extent;
  std::span<const Passed> arrays;
  std::span<const Usage> usages;  ///< One for each.
  Device* viewed = nullptr;       ///< The device that some of the arrays are only ever on.

 protected:
  Job() = default;
  ~Job() = default;
};

/// The kernels for a choice depend on these.
inline Settings settings_for(const LaunchOptions& launch, const Settings& usual) {
  return {usual.math, usual.packs_inputs, launch.tiles == Tiles() ? usual.tiles : launch.tiles,
          launch.block, launch.grid};
}

}  // namespace codegraph::detail
