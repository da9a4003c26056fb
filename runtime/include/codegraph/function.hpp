#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <codegraph/dynamic_array.hpp>
#include <codegraph/options.hpp>
#include <codegraph/passed.hpp>
#include <codegraph/plan.hpp>
#include <codegraph/program.hpp>
#include <codegraph/report.hpp>
#include <codegraph/trace.hpp>

namespace codegraph {

/// Some of a longer batch's instances, one after another.
struct Instances {
  std::size_t first = 0;
  std::size_t count = 0;
};

namespace detail {

class FunctionState;

void call(const FunctionState& function, Instances instances, std::span<Passed> arguments);

std::shared_ptr<const FunctionState> jit(const Options& options, ErasedBody body,
                                         std::span<const Example* const> examples);

}  // namespace detail

/// A compiled program. Calls are thread-safe, and copies share their state.
class Function {
 public:
  /// One to assign to later. Using it first is an error.
  Function() = default;

  /// For the library's own use: see `compile` and `jit`.
  explicit Function(std::shared_ptr<const detail::FunctionState> state)
      : state_(std::move(state)) {}

  /// Runs one instance. Takes the arguments in the order declared: for an array, any contiguous
  /// range, `Vector`, `Matrix` or `DeviceView` of its type and size; for a scalar, any number.
  /// Returns when the arrays on the host hold the result. A call that is refused changes nothing.
  template <detail::Passable... Arguments>
  void operator()(Arguments&&... arguments) const {
    batch(1, arguments...);
  }

  /// Runs `count` instances. Each array holds them one after another, unless it is marked `planar`;
  /// each param is given once. The first batch of each layout compiles kernels for it.
  template <detail::Passable... Arguments>
  void batch(std::size_t count, Arguments&&... arguments) const {
    batch(Instances{0, count}, arguments...);
  }

  /// The same for part of a longer batch, which is all that the arrays hold. `instance_index` and
  /// `GuardError` count from the start of the whole.
  template <detail::Passable... Arguments>
  void batch(Instances instances, Arguments&&... arguments) const {
    std::array<detail::Passed, sizeof...(arguments)> passed{detail::pass(arguments)...};
    detail::call(state(), instances, passed);
  }

  /// The same where the types are known only at run time. A scalar is an array of one.
  void apply(Instances instances, std::span<DynamicArray> arguments) const;
  void apply(std::size_t count, std::span<DynamicArray> arguments) const {
    apply(Instances{0, count}, arguments);
  }

  /// The arguments, in the order declared.
  std::span<const Argument> arguments() const;

  /// Of the last call. If there has been none, this builds a plain call's kernels.
  Report report() const;

  /// Has later calls follow a plan, whatever back end the options named. A size is a batch's count.
  /// Throws `Error`, and changes nothing, if the plan has a gap or needs what this machine lacks.
  /// An empty plan undoes it.
  void set_plan(const Plan& plan) const;

  /// The first there is of: the one that was set, the back end that the options name, the one that
  /// `tune` kept, and what `auto` would do with arrays on the host.
  Plan plan() const;

  /// The graph that it runs, with all the paths that `jit` has learned so far. It is an error to
  /// ask this of a function that was compiled from a `Program`.
  Graph graph() const;

  /// The generated code that `report` describes. The interpreter has none.
  std::string source() const;

  /// For the library's own use.
  const detail::FunctionState& state() const;

 private:
  std::shared_ptr<const detail::FunctionState> state_;
};

/// Compiles kernels for a back end. Where a guard fails, a call throws `GuardError`.
Function compile(const Program& program, const Options& options = {});
Function compile(const Graph& graph, const Options& options = {});

/// Traces and compiles a body, and keeps a copy of it. When instances fail a guard, it traces them
/// and compiles their paths in too. Those that it cannot learn run the copy on the host, perhaps on
/// several threads, so a call always answers. Whatever the body refers to must outlive the
/// function, unchanged.
template <class Body, detail::Declaration... Declarations>
Function jit(const Options& options, Body body, const Declarations&... arguments) {
  const std::array<const detail::Example*, sizeof...(arguments)> examples{&arguments...};
  return Function(
      detail::jit(options, detail::erase_body<Declarations...>(std::move(body)), examples));
}

/// The same, with default options.
template <class Body, detail::Declaration... Declarations>
  requires(!std::same_as<Body, Options>)
Function jit(Body body, const Declarations&... arguments) {
  return codegraph::jit(Options(), std::move(body), arguments...);
}

}  // namespace codegraph
