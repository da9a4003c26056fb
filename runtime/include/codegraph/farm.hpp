#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <utility>

#include <codegraph/options.hpp>

namespace codegraph {
namespace detail {

void run_farm(const Options& options, std::size_t tasks,
              const std::function<void(std::size_t)>& run);

}  // namespace detail

/// Runs independent tasks side by side, each on a thread with its share of the cores. A task is
/// plain code, and may call skeletons and functions. Passing a container to calls in two tasks is
/// an `Error` if either call writes it.
///
/// A call returns when all the tasks have, and then throws the earliest one's exception. The last
/// of a constructor's arguments may be `Options`: with the back end "serial", the tasks run in
/// turn.
template <class... Tasks>
class Farm {
 public:
  explicit Farm(Tasks... tasks) : tasks_(std::move(tasks)...) {}

  /// Runs each task once, with the same arguments.
  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    detail::run_farm(options(), count, [&](std::size_t task) { run(task, arguments...); });
  }

  /// Runs each `jobs` times, as `task(job, arguments...)`.
  template <class... Arguments>
  void batch(std::size_t jobs, Arguments&&... arguments) const {
    detail::run_farm(options(), jobs * count, [&](std::size_t task) {
      const std::size_t job = task / count;
      run(task % count, job, arguments...);
    });
  }

 private:
  static constexpr std::size_t count = (0 + ... + (std::is_same_v<Tasks, Options> ? 0 : 1));
  static_assert(count > 0, "a farm needs a task");

  Options options() const {
    if constexpr (count < sizeof...(Tasks)) {
      return std::get<count>(tasks_);
    } else {
      return {};
    }
  }

  template <class... Arguments>
  void run(std::size_t task, Arguments&... arguments) const {
    [&]<std::size_t... at>(std::index_sequence<at...>) {
      ((at == task ? static_cast<void>(std::get<at>(tasks_)(arguments...)) : void()), ...);
    }(std::make_index_sequence<count>());
  }

  std::tuple<Tasks...> tasks_;
};

// So that the options may be written in braces.
template <class A>
Farm(A, Options) -> Farm<A, Options>;
template <class A, class B>
Farm(A, B, Options) -> Farm<A, B, Options>;
template <class A, class B, class C>
Farm(A, B, C, Options) -> Farm<A, B, C, Options>;
template <class A, class B, class C, class D>
Farm(A, B, C, D, Options) -> Farm<A, B, C, D, Options>;

}  // namespace codegraph
