// One run of a body on this thread, and the marks that traced values carry.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <codegraph/ir/evaluate.hpp>
#include <codegraph/trace.hpp>

namespace codegraph::detail {

/// `Traced::trace` of a value that is in no trace. Its `ref` has a bit for each kind of fault
/// that went into it.
inline constexpr std::uint32_t no_trace = 0;
inline constexpr std::uint32_t divided_by_zero = 1;
inline constexpr std::uint32_t badly_indexed = 2;

inline Cause fault_of(Traced value) {
  return (value.ref() & divided_by_zero) != 0 ? Cause::division : Cause::index;
}

/// `Traced::trace` of an `out` element not yet written. Its `bits` are the argument's number and
/// its `ref` is the element's.
inline constexpr std::uint32_t unwritten = ~0U;

/// The host was asked for a value that a fault left undefined.
class UndefinedValue : public Error {
 public:
  explicit UndefinedValue(Cause fault)
      : Error(fault == Cause::division
                  ? "the result of an integer division by zero was used"
                  : "an element that was gathered from outside its array was used"),
        cause(fault) {}

  Cause cause;
};

class Recorder;

/// Holds a body's arguments, and is this thread's current run while it lives.
class Run {
 public:
  /// While it lives, this thread is in no run. A host function is no part of the body.
  class Suspension {
   public:
    Suspension() = default;
    ~Suspension() {
      current_ = run_;
      current_recorder_ = recorder_;
    }
    Suspension(const Suspension&) = delete;
    Suspension& operator=(const Suspension&) = delete;

   private:
    Run* run_ = std::exchange(current_, nullptr);
    Recorder* recorder_ = std::exchange(current_recorder_, nullptr);
  };

  /// With no recorder, the run only computes.
  Run(std::span<const Argument> arguments, std::span<const HostArray> arrays, Recorder* recorder);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  static Run* current() { return current_; }

  /// That of this thread's current run, if there is a run and it records.
  static Recorder* recorder() { return current_recorder_; }

  /// Starts an instance.
  void begin(std::size_t instance, const CallContext& context);
  std::size_t instance_number() const { return asker_.number(); }
  Asker& asker() { return asker_; }

  /// The argument that some traced values are all elements of, if there is one.
  std::optional<std::size_t> argument_holding(std::span<const Traced> values) const;
  const Argument& argument(std::size_t at) const { return arguments_[at]; }
  const HostArray& array(std::size_t at) const { return arrays_[at]; }

  /// The traced elements of each argument. Those of `out` arguments start unwritten.
  std::span<const std::span<Traced>> values() const { return spans_; }

  /// Whether an element is still as an `out` argument's starts.
  bool is_unwritten(std::size_t argument, std::size_t element) const;

  /// Throws the error for a value that is neither this run's nor in no trace.
  [[noreturn]] void reject(Traced value) const;

 private:
  static inline thread_local Run* current_ = nullptr;
  // Read by every operation, and so kept where one instruction reaches it.
  [[gnu::tls_model("initial-exec")]] static inline thread_local Recorder* current_recorder_ =
      nullptr;

  StandardArithmetic arithmetic_;
  std::span<const Argument> arguments_;
  std::span<const HostArray> arrays_;
  LargeArray<Traced> elements_;
  std::vector<std::span<Traced>> spans_;
  Asker asker_{{}, 0};
  Run* outer_ = current_;
  Recorder* outer_recorder_ = current_recorder_;
};

}  // namespace codegraph::detail
