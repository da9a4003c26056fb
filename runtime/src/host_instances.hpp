#pragma once

#include <exception>
#include <functional>

#include <codegraph/trace.hpp>

#include "backend.hpp"

namespace codegraph::detail {

/// What became of the instances that ran on the host.
struct HostOutcome {
  std::exception_ptr thrown;  ///< By the earliest that threw.
  std::vector<Failure> faults;

  /// Throws that, or else `GuardError` for any in which a fault reached a result. `count` is that
  /// of the call, and `first` the number of its first instance.
  void throw_any(std::size_t count, std::size_t first) const;
};

/// Runs an instance, and returns its fault if it has one. Each thread has its own.
using InstanceRunner = std::function<std::optional<Cause>(std::size_t)>;

/// Runs instances, on several threads if `in_parallel` and they take long enough. One that throws
/// does not stop the others.
HostOutcome run_on_host(std::span<const Failure> instances, bool in_parallel,
                        const std::function<InstanceRunner()>& make_runner);

/// Runs a body so for the instances that failed, and then throws if any did.
void finish_on_host(const ErasedBody& body, std::span<const Argument> arguments, const Call& call,
                    std::span<const Failure> failures, bool in_parallel);

}  // namespace codegraph::detail
