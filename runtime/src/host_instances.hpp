#pragma once

#include <codegraph/trace.hpp>

#include "backend.hpp"

namespace codegraph::detail {

/// Runs the body for the instances that failed, on several threads if `in_parallel` and they take
/// long enough. One that throws does not stop the others: at the end, the exception of the earliest
/// is thrown again. Otherwise it throws `GuardError` for any in which a fault reached a result.
void finish_on_host(const ErasedBody& body, std::span<const Argument> arguments, const Call& call,
                    std::span<const Failure> failures, bool in_parallel);

}  // namespace codegraph::detail
