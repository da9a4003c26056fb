#pragma once

#include "family/sketch.hpp"

namespace codegraph::detail {

/// The program that a sketch stands for, which is open in so many sizes. It lays out the arrays,
/// and keeps only the versions of each that are still to be read.
ProgramData assemble(const Sketch& sketch, std::size_t sizes);

}  // namespace codegraph::detail
