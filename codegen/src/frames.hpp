// What surrounds the kernels' bodies. Each function prints one kernel, and completes its launch.
#pragma once

#include "context.hpp"
#include "writer.hpp"

namespace codegraph::detail {

/// A lane of a vector is a thread, and OpenMP shares the vectors among the cores.
void print_cpu_kernel(const Context& context, const Kernel& kernel, Launch& launch, Writer& out);

/// Neighbouring threads touch neighbouring elements, in 16-byte pieces where they can.
void print_gpu_kernel(const Context& context, const Kernel& kernel, Launch& launch, Writer& out);

/// The definitions that these CPU kernels need, and no others.
std::string cpu_prelude(const Context& context, std::string_view kernels);

}  // namespace codegraph::detail
