#pragma once

#include "backend.hpp"

namespace codegraph::detail {

/// `serial` or `openmp`: SIMD kernels, from the system's compiler.
std::shared_ptr<Backend> open_cpu(bool with_openmp);

}  // namespace codegraph::detail
