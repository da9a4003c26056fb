// The arrays of a diagram, from the names of its sources and its outputs.
#pragma once

#include "exchange/wiring.hpp"

namespace codegraph::detail {

struct ImportedArguments {
  /// A node that stands for an element.
  struct Place {
    std::uint32_t node;
    std::uint32_t argument;
    std::uint32_t element;
  };

  /// Those that are read, by name, and then the others, by name.
  std::vector<Argument> arguments;

  /// Whether an argument's type is its own. If not, it is that of the values written to it.
  std::vector<bool> is_typed;

  std::vector<Place> inputs;
  std::vector<Place> outputs;  ///< In the order of the arguments, and of their elements.
};

ImportedArguments find_arguments(const Diagram& diagram, const Wiring& wiring, Type default_type);

}  // namespace codegraph::detail
