#pragma once

#include "family/sketch.hpp"

namespace codegraph::detail {

/// A sketch, taken apart into what may differ between sizes and what may not.
struct SketchOutline {
  struct Number {
    Amount* amount;
    std::string meaning;
  };

  /// Sentences, coarsest first, that between them say all but the amounts.
  std::vector<std::string> facts;
  std::vector<Number> numbers;
};

SketchOutline outline(Sketch& sketch);

}  // namespace codegraph::detail
