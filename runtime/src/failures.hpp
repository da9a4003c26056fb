// What becomes of the instances that fail a guard.
#pragma once

#include <codegraph/guard_error.hpp>

#include "backend.hpp"

namespace codegraph::detail {

/// Runs the body for each of them. One that throws does not stop the others; the first exception is
/// thrown again at the end. Returns those that the body cannot answer either.
std::vector<Failure> finish_on_host(const ErasedBody& body, std::span<const Argument> arguments,
                                    const Call& call, std::span<const Failure> failures);

GuardError make_guard_error(std::span<const GuardSite> sites, std::span<const Failure> failures,
                            std::size_t count);

}  // namespace codegraph::detail
