#include <codegraph/ir/semantics.hpp>

#include "support/support.hpp"

namespace test {

std::vector<cg::DynamicArray> random_arrays(std::span<const cg::Argument> arguments,
                                            std::size_t count) {
  std::vector<cg::DynamicArray> arrays;
  for (const cg::Argument& argument : arguments) {
    cg::DynamicArray& array =
        arrays.emplace_back(argument.type, argument.is_shared() ? 1 : count, argument.size);
    const bool is_real = cg::detail::is_real(argument.type);
    std::size_t at = 0;
    for (const double value : random_values(array.size(), is_real ? 1 : 0, is_real ? 2 : 4)) {
      cg::detail::write_element(
          argument.type, array.bytes().data(), at++,
          cg::detail::bits_of(argument.type, is_real ? value : std::floor(value)));
    }
  }
  return arrays;
}

}  // namespace test
