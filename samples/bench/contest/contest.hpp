// One workload at one size, with every way of doing it.
#pragma once

#include <map>
#include <span>

#include "baselines/rivals.hpp"
#include "results.hpp"
#include "work.hpp"

namespace bench {

/// Where a contest is held: on the GPU, or on so many of the CPU's threads.
struct Arena {
  int threads = 0;

  bool is_gpu() const { return threads == 0; }
  std::string backend() const;
};

enum class Kind : std::uint8_t {
  by_hand,
  library,
  aside  ///< It is shown but not counted, since it is no one's best or has another formula.
};

template <class T>
struct Entrant {
  Kind kind;
  std::string name;
  std::vector<RivalOf<T>> tunings;  ///< The fastest counts. With none, it is absent.
  double goal = 0;                  ///< The most that the time of `fast` should be, over its own.

  /// Puts its result in the order of the others'.
  std::function<std::vector<T>(const std::vector<T>&)> arrange;
};

/// Takes `(function, a, b, c)`, with the arrays in either place.
template <class T>
struct Caller {
  using View = cg::DeviceView<T>;

  Caller() = default;
  Caller(auto call) : on_host(call), on_device(call) {}

  std::function<void(const cg::Function&, std::span<const T>, std::span<const T>, std::span<T>)>
      on_host;
  std::function<void(const cg::Function&, const View&, const View&, const View&)> on_device;
};

/// A body of two inputs, `a` and `b`, and a result `c`.
template <class T>
struct Contest {
  using Compile = std::function<cg::Function(const cg::Options&)>;

  /// The workload's name in frameworks/workloads.py, or empty if it is not in the comparison.
  std::string workload;
  std::string title;

  std::vector<T> a;
  std::vector<T> b;
  std::vector<T> start;  ///< Of `c`.

  /// Throws unless a result is the serial code's, within rounding. It is told who made it.
  std::function<void(const std::string&, std::span<const T>)> check;

  Compile compile;
  Caller<T> call;
  std::map<std::string, Compile> variants;  ///< Other ways to the same function, timed in `fast`.

  /// The workload's own code, for a share of the work where all of it would take long.
  RivalOf<T> serial;
  double serial_share = 1;

  std::function<std::vector<Entrant<T>>(const Arena&)> entrants;

  // Each is reported unless it is 0.
  double most_kernels = 0;
  double elements_moved = 0;  ///< By the serial code's passes over its largest arrays.

  /// What the frameworks need beside the arrays.
  std::vector<int> sizes;
  std::map<std::string, std::vector<int>> indices;
};

}  // namespace bench
