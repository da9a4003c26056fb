#pragma once

#include "backend.hpp"

namespace codegraph::detail {

/// Builds each code of a program that has an itinerary, whose functions must be bound.
std::unique_ptr<Executable> build_itinerary(Backend& backend, const Program& program,
                                            const Settings& settings, const CallShape& shape);

/// The program with `given` in place of its host functions of those names. Throws `Error` if any is
/// then missing.
Program with_host_functions(const Program& program, std::span<const AnyHostFunction> given);

/// Whether it calls a host function that is not thread-safe.
bool needs_one_thread(const ProgramData& program);

}  // namespace codegraph::detail
