// The boundary between a function and whatever runs it.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <codegraph/codegen/generate.hpp>
#include <codegraph/ir/evaluate.hpp>
#include <codegraph/launch_options.hpp>
#include <codegraph/options.hpp>
#include <codegraph/passed.hpp>
#include <codegraph/program.hpp>
#include <codegraph/report.hpp>

namespace codegraph::detail {

/// What a call has come to, for the report. Any thread may add to it.
struct Tally {
  std::atomic<std::size_t> pieces = 0;
  std::atomic<std::size_t> requests = 0;
  std::atomic<std::size_t> batches = 0;
  std::vector<Share> shares;  ///< Set by the caller's thread.
};

/// A call whose arguments have been checked. There is one for each of the program's own buffers of
/// `Storage::argument`, and a scalar's `data` points to it, converted.
struct Call {
  std::span<const Passed> arguments;
  std::size_t count;
  std::span<const Failure> only;  ///< Unless it is empty, the other instances are left alone.
  std::vector<double>* launch_seconds =
      nullptr;  ///< If set, each launch adds its time to its entry.

  // As in `LaunchOptions`.
  int threads = 0;
  int chunk = 0;

  CallContext context;
  Tally* tally = nullptr;
};

/// A program, ready to run calls of one shape from any number of threads.
class Executable {
 public:
  Executable(Module generated, bool was_cached)
      : module(std::move(generated)), from_cache(was_cached) {}
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  virtual ~Executable() = default;

  /// Returns the instances that failed a guard, in order.
  virtual std::vector<Failure> run(const Call& call) const = 0;

  /// Of one that was built from an open program: one that runs the same code at some sizes.
  virtual std::unique_ptr<Executable> at(std::span<const std::int64_t> sizes) const = 0;

  const Module module;
  const bool from_cache;
};

class Device;

/// How many of the host's threads a back end's own compiled code runs on.
enum class Threading : std::uint8_t { none, one, many };

class Backend : public std::enable_shared_from_this<Backend> {
 public:
  Backend(std::string with_name, std::string with_description,
          Threading with_threading = Threading::none)
      : name(std::move(with_name)),
        description(std::move(with_description)),
        threading(with_threading) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Throws `Error` if it cannot keep the promises of `settings`, or if its compiler fails.
  virtual std::unique_ptr<Executable> build(const Program& program, const Settings& settings,
                                            const CallShape& shape) = 0;

  /// The length of code past which its compiler takes too long.
  virtual std::size_t most_statements() const = 0;

  /// Itself, if it has memory of its own.
  virtual Device* as_device() { return nullptr; }

  /// Those among which it shares each call, if it is several.
  virtual std::span<const std::shared_ptr<Backend>> members() const { return {}; }

  /// Whether it is the back end of this name, or that is a member.
  bool includes(std::string_view other) const;

  const std::string name;
  const std::string description;
  const Threading threading;
};

/// Throws an `Error` that says why, if there is no such back end or this machine lacks it.
std::shared_ptr<Backend> open_backend(std::string_view name);

/// As `Backend::build`, for any program: one that calls the host too.
std::unique_ptr<Executable> build_on(Backend& backend, const Program& program,
                                     const Settings& settings, const CallShape& shape);

/// The note for the report, if a program must be interpreted for its length.
std::optional<std::string> explain_if_too_long(const ProgramData& program, const Backend& backend);

/// Each once, however it is spelled. With no names, all that are here but the interpreter.
std::vector<std::shared_ptr<Backend>> open_backends(std::vector<std::string> names);

std::shared_ptr<Backend> open_interpreter();

inline Settings settings_of(const Options& options) {
  return {options.math, options.inputs == Inputs::packed, options.tiles};
}

}  // namespace codegraph::detail
