#include "cpu_vectoriser.hpp"

#include <algorithm>

namespace codegraph::detail {
namespace {

/// To the compiler, a sum with one of these is a difference.
bool is_negative_real(const Value& value) {
  return is_real(value.type) && value.constant.value_or(0) >> (8 * size_of(value.type) - 1) != 0;
}

}  // namespace

bool is_safe_for_vectoriser(const ProgramData& program, Math math) {
  bool is_safe = true;
  for (const Kernel& kernel : program.kernels()) {
    if (math == Math::exact && std::ranges::any_of(kernel.values, is_negative_real)) return false;
    for_each<Compute>(kernel, [&](const Compute& compute, std::int64_t) {
      const Operation operation = compute.operation;
      const bool is_plain = operation.op() == Op::add || operation.op() == Op::mul;
      const bool keeps_type = operation.result() == operation.operands();
      if (is_real(operation.result()) && (!keeps_type || (math == Math::exact && !is_plain)))
        is_safe = false;
    });
  }
  return is_safe;
}

}  // namespace codegraph::detail
