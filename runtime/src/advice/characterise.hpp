#pragma once

#include <codegraph/advise.hpp>
#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// A program's own figures in a call of `count`, whatever the device: all of a part but its name,
/// its summary and its devices.
Advice::Part characterise(const ProgramData& program, std::size_t count, Math math);

}  // namespace codegraph::detail
