// Where `auto` looks for somewhere to run.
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

}  // namespace codegraph::detail
