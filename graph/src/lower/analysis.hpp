#pragma once

#include "lower/hoist.hpp"
#include "lower/staging/chains.hpp"

namespace codegraph::detail {

/// A graph, and what is known of it however it is cut.
struct Analysis {
  const GraphData& graph;
  LargeArray<std::uint32_t> constant_numbers;
  Fates fates;
  Hoisted hoisted;
  LargeArray<Marks> marks;  ///< Empty unless the graph has been looked at for staging.
  bool keeps_origins = false;

  /// The constants 1 and -1, of whatever type, have the numbers after the graph's own.
  std::uint32_t number_of_sign(bool is_negative) const {
    return static_cast<std::uint32_t>(graph.constants.size()) + (is_negative ? 1 : 0);
  }

  Bits constant(std::uint32_t number, Type type) const {
    if (number < graph.constants.size()) return graph.constants[number];
    const Bits one = bits_of(type, 1);
    return number == number_of_sign(false) ? one : evaluate({Op::neg, type}, one);
  }
};

}  // namespace codegraph::detail
