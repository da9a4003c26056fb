#pragma once

#include <codegraph/inspect.hpp>
#include <codegraph/ir/origins.hpp>

#include "inspect/svg.hpp"

namespace codegraph::detail {

Structure describe_structure(const ProgramData& program);

/// "kernel 2: 4 x 4 threads of 8 operations". Kernels are numbered through all the stages.
std::string caption_of(const Structure::Group& group, std::size_t number);

/// Each draws from `top` down.
void draw_threads(const Origins& origins, const Structure& structure, double top, Svg& svg);
void draw_stages(const Steps& steps, const Structure& structure, double top, Svg& svg);

}  // namespace codegraph::detail
