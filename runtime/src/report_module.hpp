#pragma once

#include <codegraph/report.hpp>

#include "backend.hpp"

namespace codegraph::detail {

/// Fills in what a report says of the code, its launches and its memory, in a call of `count`.
void add_module(Report& report, const Executable& executable, std::size_t count);

}  // namespace codegraph::detail
