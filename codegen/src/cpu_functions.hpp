// The functions of reals, as CPU kernels call them: on vectors, where the C library can.
#pragma once

#include "kernels.hpp"

namespace codegraph::detail {

/// For `Target::vector_math`, where the machine is not known.
std::set<std::string, std::less<>> usual_vector_math(int vector_bytes);

void print_cpu_functions(const Target& target, const Needs& needs, bool for_packs, Writer& out);

}  // namespace codegraph::detail
