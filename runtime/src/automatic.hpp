// Where work runs when it cannot run as asked, or when that is left to `auto`.
#pragma once

#include <array>

#include "backend.hpp"

namespace codegraph::detail {

/// What `auto` tries, in order, for the calls that it keeps on the host.
inline constexpr std::array<std::string_view, 5> automatic_order{"openmp", "serial", "cuda",
                                                                 "opencl", "interpreter"};

/// The GPU that `auto` would use with no profile, if there is one. Looking starts the drivers, so
/// it is done once.
Device* automatic_gpu();

/// The note for the report, if a program must be interpreted for its length.
std::optional<std::string> explain_if_too_long(const ProgramData& program, const Backend& backend);

}  // namespace codegraph::detail
