#pragma once

#include <codegraph/backends.hpp>

#include "commands.hpp"

namespace codegraph::cli {

/// Those that the request names, which count as present so that their absence is an error; or all.
std::vector<BackendStatus> backends_for(const Request& request);

}  // namespace codegraph::cli
